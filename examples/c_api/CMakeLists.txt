# A project of its own, with no C++ in it, which needs only an installed Tenfold:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix> && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(c_api LANGUAGES C)

find_package(tenfold 0.1 REQUIRED)

add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE tenfold::runtime)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_executable(from_fortran tenfold.f90 from_fortran.f90)
  target_link_libraries(from_fortran PRIVATE tenfold::runtime)
endif()
