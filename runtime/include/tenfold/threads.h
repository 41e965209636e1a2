#pragma once

#include <cstdint>
#include <functional>

#include "tenfold/settings.h"

namespace tenfold {

/// The host's own way to run work in parallel. It calls `task(i)` for each `i` below `count`, on
/// any threads, in any order and with any concurrency, and returns or throws only once no task is
/// running or still to start. `count` is at most `num_threads()`. A task never throws, never waits
/// for another and never calls the parallel-for again. Several threads may call it at once.
using ParallelFor = std::function<void(int count, const std::function<void(int)>& task)>;

/// Has all parallel work go through `parallel_for`, so that Tenfold starts no thread. An empty one
/// brings back Tenfold's pool. It returns once no thread is using the one that it replaces.
///
/// A forked child has none of the host's threads, so until it gives a parallel-for of its own it
/// works on the calling thread.
void set_parallel_for(ParallelFor parallel_for);

/// While it lives, calls on this thread use at most `count` threads, this one included, whatever
/// `set_num_threads` says. If `parallel_for` is not empty they go through it. It must end on the
/// thread that made it.
class ThreadScope {
 public:
  explicit ThreadScope(int count, ParallelFor parallel_for = {});
  ~ThreadScope();
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;

 private:
  int count_;
  std::uint32_t process_;
  ParallelFor parallel_for_;
  ThreadScope* outer_ = nullptr;

  friend struct ThreadScopes;
};

}  // namespace tenfold
