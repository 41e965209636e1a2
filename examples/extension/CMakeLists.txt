# A project of its own, which needs only an installed Tenfold:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix> && cmake --build build && build/extension
cmake_minimum_required(VERSION 3.16)
project(extension LANGUAGES CXX)

find_package(tenfold 0.1 REQUIRED)

add_executable(extension main.cpp sine_transform.cpp tridiagonal_solve.cpp)
target_link_libraries(extension PRIVATE tenfold::tenfold)
