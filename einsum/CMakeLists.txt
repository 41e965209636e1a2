file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tenfold_library(einsum ${sources})
target_link_libraries(tenfold_einsum PUBLIC tenfold::runtime)

tenfold_tests(einsum tenfold::einsum tenfold::graph)
