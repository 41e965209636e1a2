# AddressSanitizer and UndefinedBehaviorSanitizer for every target. Their run-time library is a
# shared one, so that Python can preload it.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "TENFOLD_SANITIZE_MEMORY needs Clang, which has libFuzzer")
endif()

execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE sanitizer_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET sanitizer_library PARENT_PATH sanitizer_folder)
file(WRITE ${PROJECT_BINARY_DIR}/sanitizer_library.txt ${sanitizer_library})
list(APPEND CMAKE_BUILD_RPATH ${sanitizer_folder})

# Halide's classes are built with no such checks, and generated kernels have no type to compare.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -fno-omit-frame-pointer -gline-tables-only)
add_link_options(${sanitizers} -shared-libsan)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Lets libFuzzer see the branches of these sources of a library. It slows them, so the rest is spared.
function(tenfold_guide_fuzzers_through target pattern)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "${pattern}.*\\.cpp$")
  set_property(SOURCE ${sources} TARGET_DIRECTORY ${target}
               APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endfunction()
