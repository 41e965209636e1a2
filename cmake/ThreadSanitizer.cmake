# Instruments what guest_stress runs. The eager inner loops and the Halide back end share no state
# and are the slowest to build, so they keep the flags of a release build, and ccache has them.

get_property(instrumented GLOBAL PROPERTY TENFOLD_LIBRARIES)
list(REMOVE_ITEM instrumented tenfold_halide)
foreach(target ${instrumented} guest_workload guest_stress)
  target_compile_options(${target} PRIVATE -fsanitize=thread -O0 -g1 -w)
  target_link_options(${target} PRIVATE -fsanitize=thread)
endforeach()

# With no optimiser, most of the time would go to parsing these.
foreach(target ${instrumented})
  target_precompile_headers(${target} PRIVATE
    <algorithm> <chrono> <complex> <filesystem> <functional> <map> <memory> <mutex> <ranges>
    <unordered_map> <variant> ${PROJECT_SOURCE_DIR}/runtime/src/core/fail.h
    ${PROJECT_SOURCE_DIR}/runtime/src/core/tensor_impl.h
    ${PROJECT_SOURCE_DIR}/runtime/src/primitives/attributes.h)
endforeach()
