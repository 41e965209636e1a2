# ThreadSanitizer for every target. GCC's run-time library is a shared one, so Python can preload it.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  message(FATAL_ERROR "TENFOLD_SANITIZE_THREADS needs GCC")
endif()

execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libtsan.so
  OUTPUT_VARIABLE sanitizer_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(WRITE ${PROJECT_BINARY_DIR}/sanitizer_library.txt ${sanitizer_library})

# The instrumentation misleads the warnings that come from the optimiser.
add_compile_options(-fsanitize=thread -g1 -w)
add_link_options(-fsanitize=thread)
