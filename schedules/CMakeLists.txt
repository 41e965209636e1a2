find_package(Boost REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tenfold_library(schedules ${sources})
target_link_libraries(tenfold_schedules PUBLIC tenfold::graph PRIVATE Boost::headers)

tenfold_tests(schedules tenfold::schedules)
