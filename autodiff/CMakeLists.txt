file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tenfold_library(autodiff ${sources})
target_link_libraries(tenfold_autodiff PUBLIC tenfold::runtime tenfold::graph)

tenfold_tests(autodiff tenfold::autodiff)
