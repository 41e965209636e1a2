#pragma once

namespace tenfold::cpu_kernels {

/// A shared library that is installed with Tenfold's own, in the folder `tenfold` beside it.
class PrivateLibrary {
 public:
  /// Loads it for good. While it starts up it sees a single CPU, so that it makes no thread pool.
  /// Throws UnsupportedError if it is missing.
  explicit PrivateLibrary(const char* file_name);

  /// True if the host had already loaded the very same file, whose settings are then the host's.
  bool is_shared() const { return is_shared_; }

  /// The library's own symbol, whatever other libraries have one of that name.
  void* symbol(const char* name) const;

 private:
  void* handle_ = nullptr;
  bool is_shared_ = false;
};

}  // namespace tenfold::cpu_kernels
