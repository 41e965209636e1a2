cmake_minimum_required(VERSION 3.28)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of a release build")
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    unset(CMAKE_CXX_COMPILER_LAUNCHER CACHE)
  endif()
endif()

project(tenfold VERSION 0.1.0 LANGUAGES CXX)

option(TENFOLD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TENFOLD_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(TENFOLD_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TENFOLD_BUILD_PYTHON "Build the Python module" ${PROJECT_IS_TOP_LEVEL})
option(TENFOLD_WITH_HALIDE "Build the back end that generates CPU kernels" ON)
option(TENFOLD_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
set(TENFOLD_CBLAS_LIBRARY "" CACHE FILEPATH "A CBLAS library to use in place of the private OpenBLAS")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Dependencies)
include(Targets)

add_subdirectory(runtime)
add_subdirectory(graph)
add_subdirectory(einsum)
add_subdirectory(schedules)
add_subdirectory(codegen)
add_subdirectory(python)

include(Install)
