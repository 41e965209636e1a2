#pragma once

#include <string>

namespace tenfold {

/// A shared library of the CUDA toolkit, for a `cuda` kernel that calls it. It is opened at run
/// time, so a program that never uses a GPU does not need it, and it is never closed.
class GpuLibrary {
 public:
  /// Seeks `file`, such as "libcufft.so.12", where Tenfold seeks cuBLAS, so that it finds the copy
  /// that PyTorch or JAX would. If there is none, it throws a DeviceError that calls it `name`.
  GpuLibrary(std::string name, const std::string& file);

  bool has(const char* symbol) const;

  /// Throws DeviceError if the library lacks it.
  template <class Function>
  Function* function(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

 private:
  void* address_of(const char* symbol) const;

  std::string name_;
  void* handle_;
};

}  // namespace tenfold

/// The library's function of this name, with the type that NVIDIA's header declares. Those headers
/// turn names into those of later versions, and the old symbols remain, so it is expanded first.
#define TENFOLD_GPU_FUNCTION(library, name) TENFOLD_EXPANDED_GPU_FUNCTION(library, name)
#define TENFOLD_EXPANDED_GPU_FUNCTION(library, name) (library).function<decltype(::name)>(#name)
