#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <utility>

#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold {

/// One call of `parallel_for`.
struct Job {
  std::int64_t count = 0;
  std::int64_t grain = 1;
  std::int64_t grains = 0;
  RangeFunction function = nullptr;
  void* context = nullptr;
  int workers = 1;
};

/// One thread's part in a job.
class Worker {
 public:
  Worker(const Job& job, int number) : job_(job), number_(number) {}

  /// Runs the grains [begin, end). If the host can interrupt, it does so in pieces that take some
  /// milliseconds, and checks between them.
  void run(std::int64_t begin, std::int64_t end);

 private:
  void run_whole(std::int64_t begin, std::int64_t end) const;

  const Job& job_;
  int number_;
  std::int64_t piece_ = 1;
};

/// Keeps the first exception of the threads that share a job, for the thread that began it.
class FirstFailure {
 public:
  template <class Task>
  void attempt(const Task& task) {
    const TaskScope scope(happened_);
    try {
      task();
    } catch (...) {
      if (!happened_.exchange(true)) exception_ = std::current_exception();
    }
  }

  bool has_happened() const { return happened_.load(std::memory_order_relaxed); }

  /// Once no thread is in `attempt`. It is then ready for another job.
  void rethrow() {
    if (!has_happened()) return;
    happened_.store(false, std::memory_order_relaxed);
    std::rethrow_exception(std::exchange(exception_, nullptr));
  }

 private:
  std::atomic<bool> happened_ = false;
  std::exception_ptr exception_;
};

}  // namespace tenfold
