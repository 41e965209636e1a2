# These link the back end, which the other tests must find as a user's program does.
if(NOT TENFOLD_BUILD_TESTS OR NOT TENFOLD_WITH_HALIDE)
  return()
endif()

add_executable(codegen_assembly_tests packed_maths_test.cpp)
tenfold_configure(codegen_assembly_tests)
target_compile_options(codegen_assembly_tests PRIVATE -O0)
target_link_libraries(codegen_assembly_tests PRIVATE
  tenfold::halide tenfold::runtime tenfold_libhalide GTest::gmock GTest::gtest_main)
add_test(NAME codegen_assembly COMMAND codegen_assembly_tests)
