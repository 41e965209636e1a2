include(Ducc)

# Builds the FFT's plans into the namespace `isa`, with the compiler options that follow.
function(tenfold_fft_plans isa)
  set(target tenfold_fft_${isa})
  add_library(${target} OBJECT fft/cpu/isa/lane_fft.cpp fft/cpu/isa/plans.cpp)
  tenfold_configure(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
  target_include_directories(${target} SYSTEM PRIVATE ${TENFOLD_DUCC_INCLUDE_DIR})
  target_compile_definitions(${target} PRIVATE TENFOLD_ISA=${isa})
  # -fwhole-program makes every function local unless it is marked as used. Without it, the linker
  # could give code for any processor this object's copy of a standard template.
  target_compile_options(${target} PRIVATE -O2 -ffp-contract=fast -fwhole-program
                         -Wno-ignored-optimization-argument ${ARGN})
  # Clang ignores that option. The linker keeps the first copy of a template, and these come last.
  target_compile_definitions(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:ducc0=ducc0_${isa}>)
  if(TENFOLD_SANITIZE_MEMORY)
    # It takes minutes to compile in DUCC.
    target_compile_options(${target} PRIVATE -fno-sanitize=undefined)
  endif()
  target_sources(tenfold_extensions PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

tenfold_fft_plans(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  tenfold_fft_plans(avx2 -march=x86-64-v3)
  if(TENFOLD_BUILD_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT TENFOLD_IS_SANITIZED)
    add_test(NAME fft_avx2_objects
             COMMAND ${CMAKE_COMMAND} "-DOBJECTS=$<TARGET_OBJECTS:tenfold_fft_avx2>" -DNM=${CMAKE_NM}
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/tests/check_fft_objects.cmake)
  endif()
endif()

tenfold_use_cuda_headers(fft/cuda/cufft.cpp)
