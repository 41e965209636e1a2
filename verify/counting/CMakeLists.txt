add_library(tenfold_counter SHARED counter.cpp)
tenfold_configure(tenfold_counter)
# It looks up the real call behind its own, and so does not seem to need the runtime.
target_link_options(tenfold_counter PRIVATE LINKER:--no-as-needed)
target_link_libraries(tenfold_counter PRIVATE tenfold::runtime ${CMAKE_DL_LIBS})
set_target_properties(tenfold_counter PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_executable(workspace_tests workspace_test.cpp)
tenfold_configure(workspace_tests)
target_compile_options(workspace_tests PRIVATE -O0)
target_link_libraries(workspace_tests PRIVATE
  tenfold_counter tenfold::tenfold GTest::gmock GTest::gtest_main)
add_test(NAME workspace COMMAND workspace_tests)
