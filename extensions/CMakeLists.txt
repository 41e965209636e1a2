file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/tests/")
list(FILTER sources EXCLUDE REGEX "/fft/cpu/isa/")
tenfold_library(extensions ${sources})
target_link_libraries(tenfold_extensions
  PUBLIC tenfold::runtime tenfold::graph tenfold::autodiff
  PRIVATE ${CMAKE_DL_LIBS})

include(linalg/linalg.cmake)
include(fft/fft.cmake)

tenfold_tests(extensions tenfold::tenfold)
