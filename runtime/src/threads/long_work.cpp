#include "runtime/src/threads/long_work.h"

#include <bit>
#include <chrono>
#include <thread>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/threads/futex.h"
#include "runtime/src/threads/host_loops.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/own_threads.h"
#include "tenfold/threads.h"

namespace tenfold {
namespace {

/// A detached thread should end with the process, since an error that it did not catch would abort.
/// But a static object's destructor may be waiting to join the thread.
constexpr std::chrono::seconds wait_for_the_end(5);

constexpr std::uint32_t held = 1;
constexpr std::uint32_t awaited = 2;

std::uint32_t held_in_this_process() { return fork_generation() << 2 | held; }

const void* this_thread() {
  static constinit thread_local const char mark = 0;
  return &mark;
}

}  // namespace

LongWork::LongWork() {
  check_interrupt();
  if (delay_.emplace().is_granted()) return;
  delay_.reset();
  if (!is_exiting_thread()) std::this_thread::sleep_for(wait_for_the_end);
  fail<UnsupportedError>(
      "cannot compile once the process has begun to exit; compile before main returns");
}

LongWork::~LongWork() {
  // A compiler makes its static objects as it first needs them, which is ever more rarely.
  static constinit std::atomic<std::uint64_t> done = 0;
  if (std::has_single_bit(++done)) precede_static_destructors();
}

bool LongMutex::try_lock() {
  const std::uint32_t locked = held_in_this_process();
  std::uint32_t state = state_.load(std::memory_order_relaxed);
  while ((state & ~awaited) != locked) {
    if (state_.compare_exchange_weak(state, locked, std::memory_order_acquire)) {
      holder_.store(this_thread(), std::memory_order_relaxed);
      return true;
    }
  }
  return false;
}

void LongMutex::lock() {
  while (!try_lock()) {
    if (holder_.load(std::memory_order_relaxed) == this_thread()) {
      fail<ArgumentError>(
          "a callback or signal handler has asked for the very work that it interrupted; make that "
          "call after it has returned");
    }
    const std::uint32_t locked = held_in_this_process();
    std::uint32_t state = locked;
    state_.compare_exchange_strong(state, locked | awaited, std::memory_order_relaxed);
    futex_wait(&state_, locked | awaited, time_between_interrupt_checks);
    check_interrupt();
  }
}

void LongMutex::unlock() {
  holder_.store(nullptr, std::memory_order_relaxed);
  if ((state_.exchange(0, std::memory_order_release) & awaited) != 0) futex_wake_all(&state_);
}

bool run_in_background(std::function<void()> work) try {
  if (host_runs_loops() || exit_has_begun()) return false;
  return start_thread([work = std::move(work), count = num_threads()] {
    const ThreadScope scope(count);
    work();
  });
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace tenfold
