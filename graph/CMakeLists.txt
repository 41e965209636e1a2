file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tenfold_library(graph ${sources})
target_link_libraries(tenfold_graph PUBLIC tenfold::runtime)

tenfold_tests(graph tenfold::graph)
