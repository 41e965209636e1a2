cmake_minimum_required(VERSION 3.16)
project(run_saved LANGUAGES CXX)

find_package(tenfold 0.1 REQUIRED)

add_executable(run_saved run_saved.cpp)
target_link_libraries(run_saved PRIVATE tenfold::runtime)
