// A child that is forked while another thread initialises a function-local static would wait for
// that thread for ever. So the linker's --wrap sends each library's calls of the C++ ABI's guard
// functions here. A static that is already initialised makes no such call.

#include <cxxabi.h>

#include "runtime/src/threads/fork.h"

using Guard = __cxxabiv1::__guard;

// NOLINTBEGIN(readability-identifier-naming): the linker fixes these names.
extern "C" {

int __real___cxa_guard_acquire(Guard* guard);
void __real___cxa_guard_release(Guard* guard) noexcept;
void __real___cxa_guard_abort(Guard* guard) noexcept;

int __wrap___cxa_guard_acquire(Guard* guard) {
  tenfold::ForkDelay::begin();
  const int must_initialise = __real___cxa_guard_acquire(guard);
  if (must_initialise == 0) tenfold::ForkDelay::end();
  return must_initialise;
}

void __wrap___cxa_guard_release(Guard* guard) noexcept {
  __real___cxa_guard_release(guard);
  tenfold::ForkDelay::end();
}

void __wrap___cxa_guard_abort(Guard* guard) noexcept {
  __real___cxa_guard_abort(guard);
  tenfold::ForkDelay::end();
}
}
// NOLINTEND(readability-identifier-naming)
