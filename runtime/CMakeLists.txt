file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB loop_sources CONFIGURE_DEPENDS src/cpu/loops/isa/*.cpp)
list(REMOVE_ITEM sources ${loop_sources})
file(GLOB cuda_sources CONFIGURE_DEPENDS src/cuda/*.cpp)
if(NOT TENFOLD_HAS_CUDA)
  list(REMOVE_ITEM sources ${cuda_sources})
endif()
tenfold_library(runtime ${sources})
target_link_libraries(tenfold_runtime PRIVATE
  tenfold_sleef ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
# These rely on the vectoriser.
set_source_files_properties(
  src/cpu/traversal/box_copy.cpp src/cpu/indexing/check_index.cpp src/cpu/indexing/windows.cpp
  src/cpu/contraction/tiled/tile_tables.cpp
  src/cpu/loops/isa/map_loops.cpp src/cpu/loops/isa/elementary_loops.cpp
  src/cpu/loops/isa/convert_loops.cpp src/cpu/loops/isa/bitwise_loops.cpp
  PROPERTIES COMPILE_OPTIONS -O3)
tenfold_use_cuda_headers(${cuda_sources} src/gpu/devices.cpp)
set_source_files_properties(src/files/checksum.cpp PROPERTIES
  COMPILE_OPTIONS -idirafter${TENFOLD_XXHASH_INCLUDE_DIR})
set_source_files_properties(src/profiler/reports.cpp src/files/tensors/safetensors.cpp PROPERTIES
  COMPILE_OPTIONS -idirafter${TENFOLD_JSON_INCLUDE_DIR})

# Builds the inner loops into the namespace `isa`, with the compiler options that follow.
function(tenfold_loops isa)
  set(target tenfold_loops_${isa})
  add_library(${target} OBJECT ${loop_sources})
  tenfold_configure(${target})
  target_include_directories(${target} PRIVATE include)
  target_link_libraries(${target} PRIVATE tenfold_sleef)
  target_compile_definitions(${target} PRIVATE TENFOLD_ISA=${isa})
  # Exception flags are no part of a result, and ignoring them lets choices become vector selects.
  target_compile_options(${target} PRIVATE -O2 -fno-trapping-math ${ARGN})
  # Clang warns of each loop that it may vectorise and does not. Version 19 crashes when it turns a
  # recursive fold of integer vectors into a loop.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed;-fno-optimize-sibling-calls>")
  target_sources(tenfold_runtime PRIVATE $<TARGET_OBJECTS:${target}>)
  # A sanitizer adds symbols of its own.
  if(TENFOLD_BUILD_TESTS AND NOT TENFOLD_IS_SANITIZED)
    add_test(NAME runtime_${isa}_objects
             COMMAND ${CMAKE_COMMAND} "-DOBJECTS=$<TARGET_OBJECTS:${target}>" -DNM=${CMAKE_NM}
                     -DOBJDUMP=${CMAKE_OBJDUMP}
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/tests/cpu/check_loop_objects.cmake)
  endif()
endfunction()

tenfold_loops(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  tenfold_loops(avx2 -march=x86-64-v3)
  tenfold_loops(avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()

if(TENFOLD_CBLAS_LIBRARY)
  target_link_libraries(tenfold_runtime PRIVATE tenfold_blas)
  if(TENFOLD_LAPACK_LIBRARY)
    # Its routines are found by name at run time, so the linker sees no use of it.
    target_link_libraries(tenfold_runtime PRIVATE
      -Wl,--push-state,--no-as-needed ${TENFOLD_LAPACK_LIBRARY} -Wl,--pop-state)
  endif()
else()
  # The private OpenBLAS is loaded from the folder `tenfold` beside the library, here as it is once
  # installed.
  get_target_property(blas tenfold_blas LOCATION)
  cmake_path(GET blas FILENAME blas_name)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenfold)
  file(CREATE_LINK ${blas} ${PROJECT_BINARY_DIR}/lib/tenfold/${blas_name} SYMBOLIC COPY_ON_ERROR)
  get_target_property(blas_headers tenfold_blas INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(blas_definitions tenfold_blas INTERFACE_COMPILE_DEFINITIONS)
  set_source_files_properties(src/cpu/contraction/blas.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem;${blas_headers}"
    COMPILE_DEFINITIONS "${blas_definitions};TENFOLD_PRIVATE_BLAS=\"${blas_name}\"")
endif()

# See src/files/tensors/hdf5_protocol.h.
add_executable(tenfold_read_hdf5 hdf5_reader/main.cpp)
tenfold_configure(tenfold_read_hdf5)
target_link_libraries(tenfold_read_hdf5 PRIVATE tenfold_runtime fmt::fmt)
set_target_properties(tenfold_read_hdf5 PROPERTIES
  OUTPUT_NAME read_hdf5
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenfold
  INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
add_dependencies(tenfold_libraries tenfold_read_hdf5)
install(TARGETS tenfold_read_hdf5
        RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/tenfold COMPONENT libraries)

tenfold_tests(runtime tenfold::runtime)
if(TENFOLD_BUILD_TESTS)
  add_dependencies(runtime_tests tenfold_read_hdf5)
  set_source_files_properties(tests/files/sample_files_test.cpp PROPERTIES
    COMPILE_DEFINITIONS TENFOLD_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/tests/files/samples")
  # These make and compare millions of elements.
  set_source_files_properties(tests/cpu/test_array.cpp PROPERTIES COMPILE_OPTIONS -O1)
  if(NOT TENFOLD_CBLAS_LIBRARY)
    set_source_files_properties(tests/threads/thread_pool_test.cpp PROPERTIES
      COMPILE_DEFINITIONS TENFOLD_PRIVATE_BLAS)
  endif()
  # The test `runtime` uses the best loops that the processor has.
  foreach(isa baseline avx2)
    add_test(NAME runtime_${isa} COMMAND runtime_tests --gtest_filter=*Kernel.*:Accuracy*)
    set_tests_properties(runtime_${isa} PROPERTIES ENVIRONMENT TENFOLD_CPU=${isa})
  endforeach()
endif()
