#include "tenfold/lapack.h"

#include <unistd.h>

#include <memory>
#include <new>
#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/contraction/blas.h"
#include "runtime/src/threads/exit.h"

namespace tenfold::lapack {

void* routine(std::string_view name) { return cpu_kernels::blas::symbol(std::string(name) + '_'); }

int concurrent_calls() { return cpu_kernels::blas::concurrent_calls(); }

CallScope::CallScope() {
  static_assert(sizeof(ExitDelay) <= sizeof(state_) && alignof(ExitDelay) <= 8);
  auto* const delay = new (state_) ExitDelay();
  if (delay->is_granted()) return;
  std::destroy_at(delay);
  if (is_exiting_thread())
    fail<UnsupportedError>("LAPACK cannot be called while the process exits");
  // An exception that left a detached thread would turn the exit into an abort.
  while (true) pause();
}

CallScope::~CallScope() { std::destroy_at(std::launder(reinterpret_cast<ExitDelay*>(state_))); }

}  // namespace tenfold::lapack
