# Instruments what guest_stress runs. The rest keeps the flags of a release build, so that ccache
# has it: code that is not run, and the eager inner loops and the Halide back end, which share no
# state and are the slowest to build.

set(not_run "/src/(cuda|gpu|custom|deploy|explain|gradcheck)/")
set(instrumenting -fsanitize=thread -O0 -g1 -w)

get_property(libraries GLOBAL PROPERTY TENFOLD_LIBRARIES)
list(REMOVE_ITEM libraries tenfold_halide)
foreach(target ${libraries})
  get_target_property(sources ${target} SOURCES)
  set(instrumented ${sources})
  list(FILTER instrumented INCLUDE REGEX "\\.cpp$")
  list(FILTER instrumented EXCLUDE REGEX ${not_run})
  list(REMOVE_ITEM sources ${instrumented})
  # Of the copies of an inline function, the linker keeps the first.
  set_property(TARGET ${target} PROPERTY SOURCES ${instrumented} ${sources})
  target_link_options(${target} PRIVATE -fsanitize=thread)

  # With no optimiser, much of the time would go to parsing these.
  target_precompile_headers(${target} PRIVATE
    <algorithm> <chrono> <complex> <filesystem> <functional> <map> <memory> <mutex> <ranges>
    <unordered_map> <variant> <fmt/format.h>)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  set_property(SOURCE ${sources} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  get_target_property(folder ${target} BINARY_DIR)
  set_property(SOURCE ${instrumented} ${folder}/CMakeFiles/${target}.dir/cmake_pch.hxx.cxx
               TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS ${instrumenting})
endforeach()

foreach(target guest_workload guest_stress)
  target_compile_options(${target} PRIVATE ${instrumenting})
  target_link_options(${target} PRIVATE -fsanitize=thread)
endforeach()
