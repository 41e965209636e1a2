# Checks that the FFT's AVX2 objects, which OBJECTS lists, export nothing that other code may call.

foreach(object IN LISTS OBJECTS)
  execute_process(COMMAND ${NM} --demangle --defined-only --extern-only ${object}
                  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  # Only code counts: T is a function, and W a weak one.
  string(REGEX REPLACE "[^\n]*(fft::avx2::| [^TW] )[^\n]*\n" "" symbols "${symbols}")
  if(NOT symbols STREQUAL "")
    message(SEND_ERROR "${object} defines what code for other processors might use:\n${symbols}")
  endif()
endforeach()
