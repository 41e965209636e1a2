file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tenfold_library(einsum ${sources})
target_link_libraries(tenfold_einsum PUBLIC tenfold::runtime PRIVATE tenfold::graph)
set_source_files_properties(src/plan_file.cpp PROPERTIES
  COMPILE_OPTIONS -idirafter${TENFOLD_JSON_INCLUDE_DIR})

tenfold_tests(einsum tenfold::einsum tenfold::graph)
