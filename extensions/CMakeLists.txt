file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/tests/")
list(FILTER sources EXCLUDE REGEX "/fft/cpu/isa/")
tenfold_library(extensions ${sources})
target_link_libraries(tenfold_extensions
  PUBLIC tenfold::runtime tenfold::graph tenfold::autodiff
  PRIVATE ${CMAKE_DL_LIBS})
# These rely on the vectoriser.
file(GLOB linalg_kernels CONFIGURE_DEPENDS linalg/cpu/*.cpp)
list(FILTER linalg_kernels EXCLUDE REGEX "/(small|rotations).cpp$")
set_source_files_properties(${linalg_kernels} PROPERTIES COMPILE_OPTIONS -O3)

include(fft/fft.cmake)

tenfold_tests(extensions tenfold::tenfold)
