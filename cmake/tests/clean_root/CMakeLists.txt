cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES CXX)

add_subdirectory(../../.. tenfold)

add_executable(consumer ../consumer/main.cpp)
target_link_libraries(consumer PRIVATE tenfold::tenfold)
