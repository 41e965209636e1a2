#pragma once

#include <cstdint>

namespace tenfold {

/// While it lives, a `fork` by another thread waits, so that no child inherits state that is half
/// changed. Every Mutex and every initialiser of a function-local static holds one; put one around
/// `dlopen` and `dlclose` too. They nest, and cost two atomic additions unless a fork is waiting.
///
/// The thread that forks may hold any lock of the host's, such as Python's. So nothing under a
/// ForkDelay may call the host's code or wait for another thread. Interrupts are not checked there,
/// and the host's parallel-for is not used.
class ForkDelay {
 public:
  ForkDelay() { begin(); }
  ~ForkDelay() { end(); }
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;

  /// For a span that is not a scope. One thread calls both.
  static void begin();
  static void end();

  /// True if this thread holds one.
  static bool is_held();
};

/// The number of forks between the process that loaded the library and this one. Keep it beside
/// any record that another thread is doing something: if it has changed, that thread is gone.
std::uint32_t fork_generation();

}  // namespace tenfold
