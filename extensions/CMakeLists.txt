file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/tests/")
list(FILTER sources EXCLUDE REGEX "/fft/cpu/isa/")
tenfold_library(extensions ${sources})
target_link_libraries(tenfold_extensions
  PUBLIC tenfold::runtime tenfold::graph tenfold::autodiff tenfold::einsum
  PRIVATE ${CMAKE_DL_LIBS})

include(linalg/linalg.cmake)
include(fft/fft.cmake)
# These rely on the vectoriser.
set_source_files_properties(sparse/dense_product.cpp sparse/pattern.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(tropical/winners.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

tenfold_tests(extensions tenfold::tenfold)
