find_package(Boost QUIET CONFIG)
tenfold_require(Boost_FOUND Boost.Graph libboost-graph-dev)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tenfold_library(schedules ${sources})
target_link_libraries(tenfold_schedules PUBLIC tenfold::graph PRIVATE Boost::headers)
# Planning is a small part of compiling a function, and this halves the time to build it.
target_compile_options(tenfold_schedules PRIVATE $<$<CONFIG:Release>:-O1>)

tenfold_tests(schedules tenfold::schedules)
