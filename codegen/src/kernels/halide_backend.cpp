#include "codegen/src/kernels/halide_backend.h"

#include <dlfcn.h>

#include <filesystem>

#include "codegen/src/kernels/shared_object.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/threads/long_work.h"

namespace tenfold {
namespace {

const HalideBackend& open_backend() {
  const LongWork loading;
  const std::filesystem::path path = halide_backend_path();
  // It is never closed, as kernels that were compiled in memory live inside it.
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library == nullptr ? nullptr : dlsym(library, "tenfold_halide_backend");
  if (entry == nullptr) {
    fail<UnsupportedError>(
        "jit: the Halide back end cannot be loaded ({}); build with TENFOLD_WITH_HALIDE=ON, or "
        "call "
        "the function eagerly",
        dlerror());
  }
  precede_static_destructors();
  return *reinterpret_cast<decltype(&tenfold_halide_backend)>(entry)();
}

}  // namespace

const HalideBackend& halide_backend() {
  static const HalideBackend& backend = open_backend();
  return backend;
}

}  // namespace tenfold
