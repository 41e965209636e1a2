#include "codegen/src/kernels/halide_backend.h"

#include <dlfcn.h>

#include <filesystem>
#include <optional>
#include <utility>

#include "codegen/src/kernels/shared_object.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/threads/large_stack.h"
#include "runtime/src/threads/long_work.h"

namespace tenfold {
namespace {

/// Keeps a call of Halide apart from the host's forks, exit, stack and floating-point mode.
template <class Work>
auto apart_from_the_host(const Work& work) {
  const LongWork compiling;
  const DefaultFloatMode mode;
  std::optional<decltype(work())> result;
  on_large_stack([&] { result = work(); });
  return std::move(*result);
}

const HalideBackend* open_backend() {
  const std::filesystem::path path = halide_backend_path();
  // It is never closed, as kernels that were compiled in memory live inside it.
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library == nullptr ? nullptr : dlsym(library, "tenfold_halide_backend");
  if (entry == nullptr) {
    fail<UnsupportedError>(
        "jit: the Halide back end cannot be loaded ({}); build with TENFOLD_WITH_HALIDE=ON, or "
        "call the function eagerly",
        dlerror());
  }
  precede_static_destructors();
  return reinterpret_cast<decltype(&tenfold_halide_backend)>(entry)();
}

const HalideBackend& opened() {
  static const HalideBackend* const backend = apart_from_the_host(open_backend);
  return *backend;
}

template <auto Function, class... Arguments>
auto call(const Arguments&... arguments) {
  return apart_from_the_host([&] { return (opened().*Function)(arguments...); });
}

}  // namespace

const HalideBackend& halide_backend() {
  static constexpr HalideBackend backend{call<&HalideBackend::list, CpuKernel>,
                                         call<&HalideBackend::write_object, CpuKernel, std::string>,
                                         call<&HalideBackend::compile_in_memory, CpuKernel>};
  opened();
  return backend;
}

}  // namespace tenfold
