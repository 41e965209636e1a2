#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace tenfold {

inline constexpr std::chrono::milliseconds time_between_interrupt_checks(100);

/// Gives the host a chance to stop the work on this thread, and throws whatever its check does. In
/// a task of a `parallel_for` it also throws once that loop has failed. It costs a few nanoseconds.
void check_interrupt();

/// False if `check_interrupt` never throws in this process.
bool host_checks_interrupts();

/// It moves in ticks of a few milliseconds, and costs a few nanoseconds to read.
std::int64_t coarse_milliseconds();

/// While it lives the host is not asked on this thread. It is for work that changes a value in
/// place, and must not stop halfway.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
};

/// Marks this thread as one of several that share a loop, which is given up once `failed` is set.
class TaskScope {
 public:
  explicit TaskScope(const std::atomic<bool>& failed);
  ~TaskScope();
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;

  static bool is_active();

 private:
  const std::atomic<bool>* outer_;
};

/// One run of a loop's chance to be interrupted. A short loop costs it one comparison an iteration.
class InterruptPoll {
 public:
  /// Call it between iterations. It throws whatever the host's check does.
  void operator()() {
    if (--countdown_ == 0) look();
  }

 private:
  void look();

  /// The number of iterations between looks at the clock, which grows while they are quick.
  std::int32_t stride_ = 2;
  std::int32_t countdown_ = 2;
  std::int64_t last_look_ = -1;
};

}  // namespace tenfold
