# Finds what Tenfold is built on. Halide and OpenBLAS come from their Python wheels.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# Sets `variable` to the folder of an installed Python package, without importing it.
function(tenfold_find_wheel variable package)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "${Python_EXECUTABLE} has no package '${package}': run ./dev setup")
  endif()
  set(${variable} ${folder} PARENT_SCOPE)
endfunction()

# tenfold_blas: cblas.h, whose functions are named TENFOLD_BLAS_PREFIX followed by cblas_...
tenfold_find_wheel(openblas_folder scipy_openblas32)
add_library(tenfold_blas SHARED IMPORTED)
set_target_properties(tenfold_blas PROPERTIES
  IMPORTED_LOCATION ${openblas_folder}/lib/libscipy_openblas.so
  INTERFACE_INCLUDE_DIRECTORIES ${openblas_folder}/include
  INTERFACE_COMPILE_DEFINITIONS "TENFOLD_BLAS_PREFIX=scipy_")

find_library(TENFOLD_SLEEF_LIBRARY sleef REQUIRED)
find_path(TENFOLD_SLEEF_INCLUDE_DIR sleef.h REQUIRED)
add_library(tenfold_sleef UNKNOWN IMPORTED)
set_target_properties(tenfold_sleef PROPERTIES
  IMPORTED_LOCATION ${TENFOLD_SLEEF_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${TENFOLD_SLEEF_INCLUDE_DIR})

tenfold_find_wheel(halide_folder halide)
add_library(tenfold_libhalide SHARED IMPORTED)
set_target_properties(tenfold_libhalide PROPERTIES
  IMPORTED_LOCATION ${halide_folder}/lib64/libHalide.so
  INTERFACE_INCLUDE_DIRECTORIES ${halide_folder}/include)
