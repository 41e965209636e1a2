#pragma once

#include <cstddef>
#include <string_view>

// The BLAS and LAPACK that Tenfold itself uses, for the CPU kernels of extension ops. Integers have
// 32 bits. The private OpenBLAS runs on the calling thread, so work is shared out by
// `parallel_for`.

namespace tenfold::lapack {

/// The address of a Fortran routine, such as "dgesdd" or "ztrsm". Throws UnsupportedError if the
/// library cannot be loaded or lacks it.
void* routine(std::string_view name);

/// How many threads may call routines at once. It is 1 for a library that has threads of its own.
int concurrent_calls();

/// Goes around each call of a routine, and nothing else: a fork and the exit of the process, which
/// frees the library's memory, wait for it.
class CallScope {
 public:
  /// Once the exit has begun, it throws UnsupportedError on the exiting thread, and holds any other
  /// until the process ends.
  CallScope();
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

 private:
  alignas(8) std::byte state_[16];
};

}  // namespace tenfold::lapack
