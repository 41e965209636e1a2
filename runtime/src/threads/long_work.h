#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "runtime/src/threads/exit.h"

// How work that takes long, such as a compile, lives with forks, interrupts and the exit.
//
//   LongMutex   held across a whole compile, so that threads share it
//     Mutex     held only to read or publish the result
//     LongWork  held for each kernel, on whichever thread compiles it

namespace tenfold {

/// Goes around one use of a compiler: for one kernel, from loading the compiler to the removal of
/// its temporary files. A fork or the exit waits for it. The rules of ForkDelay hold inside, so it
/// must not log, trace, take a LongMutex or enclose a `parallel_for`.
class LongWork {
 public:
  /// Throws if the work is interrupted, and UnsupportedError if `exit_has_begun()`.
  LongWork();
  ~LongWork();
  LongWork(const LongWork&) = delete;
  LongWork& operator=(const LongWork&) = delete;

 private:
  std::optional<ExitDelay> delay_;
};

/// A lock under which anything may run, the host's code included. A fork does not wait for it, and
/// the child finds it free, with the work of its holder never done. So it only keeps threads from
/// repeating each other's work; data needs a Mutex as well. To wait for a thread, take its lock.
class LongMutex {
 public:
  /// Throws if the wait is interrupted, and ArgumentError if this thread holds it already.
  void lock();
  bool try_lock();
  void unlock();

 private:
  /// 0 when free. Otherwise the fork generation, above a bit for "held" and one for "awaited".
  std::atomic<std::uint32_t> state_ = 0;
  std::atomic<const void*> holder_ = nullptr;
};

/// Runs `work` on a new detached thread, with signals blocked, the default floating-point mode and
/// this thread's thread count. `work` must own all that it uses; what it throws is dropped. Neither
/// a fork nor the exit waits for it, beyond its current LongWork, and a child does not have it: see
/// `fork_generation`. False, with nothing run, if the host has given its own parallel-for, the exit
/// has begun or no thread can start.
bool run_in_background(std::function<void()> work);

}  // namespace tenfold
