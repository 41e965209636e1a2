file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     src/cuda/*.cpp src/deploy/*.cpp src/explain/*.cpp src/jit/*.cpp src/kernels/*.cpp)
tenfold_library(codegen ${sources})
target_link_libraries(tenfold_codegen PUBLIC tenfold::runtime
                                      PRIVATE tenfold::schedules ${CMAKE_DL_LIBS})
tenfold_use_cuda_headers(src/cuda/nvrtc.cpp)

# The CUDA prelude becomes one string. A file may use only those before it.
set(prelude "")
foreach(name base parts conversions integers floats complex_arithmetic double_word complex_elementary
             complex_power teams)
  file(READ src/cuda/prelude/${name}.cuh text)
  string(APPEND prelude "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/cuda/prelude/${name}.cuh)
endforeach()
file(CONFIGURE OUTPUT embedded/cuda_prelude.inc CONTENT "R\"cuda(@prelude@)cuda\"\n" @ONLY)
set_source_files_properties(src/cuda/prelude.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/embedded)

if(NOT TENFOLD_WITH_HALIDE)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/halide/*.cpp)
tenfold_library(halide ${sources})
target_link_libraries(tenfold_halide PRIVATE tenfold::schedules tenfold_libhalide)
# This code only builds expressions, and Halide.h is slow to compile.
target_compile_options(tenfold_halide PRIVATE $<$<CONFIG:Release>:-O1>)
add_dependencies(tenfold_codegen tenfold_halide)
# The disk cache reads Halide's build ID, without loading it, from where an installation has it.
get_target_property(halide tenfold_libhalide LOCATION)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenfold)
file(CREATE_LINK ${halide} ${PROJECT_BINARY_DIR}/lib/tenfold/libHalide.so SYMBOLIC COPY_ON_ERROR)

tenfold_tests(codegen tenfold::autodiff tenfold::codegen tenfold::einsum tenfold::schedules)
if(TENFOLD_BUILD_TESTS)
  add_test(NAME codegen_baseline COMMAND codegen_tests --gtest_filter=*Maths*:*Kernel*)
  set_tests_properties(codegen_baseline PROPERTIES ENVIRONMENT TENFOLD_CPU=baseline)
endif()
