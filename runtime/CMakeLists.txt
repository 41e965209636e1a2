file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tenfold_library(runtime ${sources})
target_link_libraries(tenfold_runtime PRIVATE tenfold_blas tenfold_sleef Threads::Threads)

tenfold_tests(runtime tenfold::runtime)
