# These rely on the vectoriser, whose set-up would slow the short loops of the other two.
file(GLOB kernels CONFIGURE_DEPENDS linalg/cpu/*.cpp)
list(FILTER kernels EXCLUDE REGEX "/(small|rotations).cpp$")
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O3)

file(GLOB kernels CONFIGURE_DEPENDS linalg/cuda/*.cpp)
list(FILTER kernels EXCLUDE REGEX "/refusals.cpp$")
if(TENFOLD_HAS_CUSOLVER)
  tenfold_use_cuda_headers(${kernels})
else()
  set_source_files_properties(${kernels} PROPERTIES HEADER_FILE_ONLY ON)
endif()
set_source_files_properties(linalg/cuda/refusals.cpp PROPERTIES
  COMPILE_DEFINITIONS TENFOLD_HAS_CUSOLVER=${TENFOLD_HAS_CUSOLVER})
