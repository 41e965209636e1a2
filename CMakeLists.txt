cmake_minimum_required(VERSION 3.28)
project(tenfold VERSION 0.1.0 LANGUAGES CXX)

option(TENFOLD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TENFOLD_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Dependencies)
include(Targets)

add_subdirectory(runtime)
