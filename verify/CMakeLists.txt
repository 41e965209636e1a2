add_subdirectory(fuzzers)
add_subdirectory(guest)

file(GLOB sources CONFIGURE_DEPENDS gpu_tests/*.cpp)
# The one-op kernels are checked on the arrays and cases that check those of the CPU.
add_executable(gpu_tests ${sources} ../runtime/tests/cpu/test_array.cpp
                         ../runtime/tests/cpu/window_cases.cpp)
tenfold_configure(gpu_tests)
tenfold_use_cuda_headers(${sources})
target_compile_options(gpu_tests PRIVATE -O0)
target_link_libraries(gpu_tests PRIVATE
  tenfold::tenfold tenfold::schedules fmt::fmt GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})

# A custom backend, which Python loads to run the harness on it.
add_library(tenfold_relay MODULE relay/relay_backend.cpp)
tenfold_configure(tenfold_relay)
target_compile_options(tenfold_relay PRIVATE -O0)
target_link_libraries(tenfold_relay PRIVATE tenfold::runtime)
set_target_properties(tenfold_relay PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# These replace malloc, as the sanitizers do.
if(NOT TENFOLD_IS_SANITIZED)
  add_subdirectory(counting)
  add_subdirectory(exhaustion)
endif()

if(TENFOLD_HAS_CUDA)
  add_subdirectory(standin)
  add_dependencies(gpu_tests tenfold_standin)
endif()

# This runs it on the stand-in unless TENFOLD_TEST_GPU is "real", and ends with 77 if there is none.
add_test(NAME gpu WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND ${Python_EXECUTABLE} -m verify.standin --build ${PROJECT_BINARY_DIR}
                 $<TARGET_FILE:gpu_tests>)
set_tests_properties(gpu PROPERTIES SKIP_RETURN_CODE 77)
if(NOT TENFOLD_HAS_CUDA)
  # An earlier configuration may have left one.
  file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/standin)
endif()

if(TENFOLD_HAS_MPI)
  add_executable(mpi_tests mpi_tests/communicator_test.cpp)
  tenfold_configure(mpi_tests)
  target_compile_options(mpi_tests PRIVATE -O0)
  target_link_libraries(mpi_tests PRIVATE tenfold::einsum GTest::gmock GTest::gtest_main)
  add_test(NAME mpi COMMAND ${Python_EXECUTABLE} -m verify.ranks 2 $<TARGET_FILE:mpi_tests>
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
