file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tenfold_library(einsum ${sources})
target_link_libraries(tenfold_einsum PUBLIC tenfold::runtime)
target_include_directories(tenfold_einsum SYSTEM PRIVATE ${TENFOLD_BOOST_INCLUDE_DIR})

tenfold_tests(einsum tenfold::einsum)
