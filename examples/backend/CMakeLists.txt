# A project of its own, which needs only an installed Tenfold:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix> && cmake --build build && build/backend
cmake_minimum_required(VERSION 3.16)
project(backend LANGUAGES CXX)

find_package(tenfold 0.1 REQUIRED)

add_executable(backend main.cpp board.cpp)
target_link_libraries(backend PRIVATE tenfold::tenfold)
