#include "runtime/src/threads/interrupts.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <limits>

#include "tenfold/interrupts.h"

namespace tenfold {
namespace {

constexpr std::int64_t milliseconds_between_checks = 100;
constexpr std::int32_t longest_stride = 256;

std::atomic<detail::InterruptCheck> host_check = nullptr;

/// Kept for the thread, so that a slow loop around many short ones is checked as often as any.
thread_local std::int64_t last_check = 0;

/// It moves in ticks of a few milliseconds, and costs a few nanoseconds to read.
std::int64_t coarse_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000);
}

}  // namespace

void detail::set_interrupt_check(InterruptCheck check) { host_check = check; }

void InterruptPoll::look() {
  const detail::InterruptCheck check = host_check.load(std::memory_order_relaxed);
  if (check == nullptr) {
    countdown_ = std::numeric_limits<std::int32_t>::max();
    return;
  }
  const std::int64_t now = coarse_milliseconds();
  stride_ = now == last_look_ ? std::min(2 * stride_, longest_stride) : 1;
  countdown_ = stride_;
  last_look_ = now;
  if (now - last_check < milliseconds_between_checks) return;
  last_check = now;
  check();
}

}  // namespace tenfold
