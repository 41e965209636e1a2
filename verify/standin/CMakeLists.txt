# Libraries with the names of NVIDIA's, in a folder that only LD_LIBRARY_PATH leads to.

add_custom_target(tenfold_standin)

function(tenfold_standin_library name version)
  set(target tenfold_standin_${name})
  add_library(${target} SHARED ${ARGN})
  tenfold_configure(${target})
  target_include_directories(${target} SYSTEM PRIVATE ${TENFOLD_CUDA_INCLUDE_DIR})
  # A fortified longjmp refuses to change stacks.
  target_compile_options(${target} PRIVATE -O1 -U_FORTIFY_SOURCE)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    SOVERSION ${version}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin)
  add_dependencies(tenfold_standin ${target})
endfunction()

# The text that every kernel is built with.
set(device_header "")
foreach(part kernels/interface.h kernels/language.cuh kernels/maths.cuh)
  file(READ ${part} text)
  string(APPEND device_header "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part})
endforeach()
file(CONFIGURE OUTPUT device_header.inc CONTENT "R\"cuda(@device_header@)cuda\"\n" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp kernels/*.cpp)
tenfold_standin_library(cuda 1 ${sources})
target_include_directories(tenfold_standin_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Kernels find the maths library through this one.
target_link_libraries(tenfold_standin_cuda PRIVATE
  Threads::Threads ${CMAKE_DL_LIBS} -Wl,--no-as-needed m)

file(STRINGS ${TENFOLD_CUDA_INCLUDE_DIR}/cuda.h major REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" major "${major}")
math(EXPR major "${major} / 1000")
tenfold_standin_library(cublas ${major} cublas/calls.cpp cublas/gemm.cpp
                        cublas/factors.cpp cusolver/job.cpp)
tenfold_standin_library(nvrtc ${major} nvrtc.cpp)
# LAPACK does the arithmetic of the factorisations.
target_link_libraries(tenfold_standin_cublas PRIVATE tenfold_standin_cuda tenfold::runtime)
target_link_libraries(tenfold_standin_nvrtc PRIVATE tenfold_standin_cuda)

file(STRINGS ${TENFOLD_CUDA_INCLUDE_DIR}/cufft.h cufft_major REGEX "^#define CUFFT_VER_MAJOR ")
string(REGEX MATCH "[0-9]+" cufft_major "${cufft_major}")
tenfold_standin_library(cufft ${cufft_major} cufft/calls.cpp cufft/fourier_sum.cpp cufft/transform.cpp)
target_link_libraries(tenfold_standin_cufft PRIVATE tenfold_standin_cuda)

if(TENFOLD_HAS_CUSOLVER)
  file(STRINGS ${TENFOLD_CUDA_INCLUDE_DIR}/cusolver_common.h cusolver_major
       REGEX "#define CUSOLVER_VER_MAJOR ")
  string(REGEX MATCH "[0-9]+" cusolver_major "${cusolver_major}")
  tenfold_standin_library(cusolver ${cusolver_major}
                          cusolver/session.cpp cusolver/factors.cpp cusolver/spectra.cpp)
  target_link_libraries(tenfold_standin_cusolver PRIVATE
    tenfold_standin_cublas tenfold_standin_cuda tenfold::runtime)
endif()
