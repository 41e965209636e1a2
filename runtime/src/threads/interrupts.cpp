#include "runtime/src/threads/interrupts.h"

#include <algorithm>
#include <ctime>
#include <limits>
#include <utility>

#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/threads/fork.h"
#include "tenfold/detail/interrupts.h"

namespace tenfold {
namespace {

constexpr std::int32_t longest_stride = 256;

constinit std::atomic<detail::InterruptCheck> host_check = nullptr;

struct ThreadState {
  /// Kept for the thread, so that a slow loop around many short ones is checked as often as any.
  std::int64_t last_check = 0;
  int uninterrupted = 0;
  const std::atomic<bool>* loop_failed = nullptr;
};
constinit thread_local ThreadState own;

/// No caller sees it, since the loop has an earlier exception to rethrow.
struct LoopAbandoned {};

void check_at(std::int64_t now, detail::InterruptCheck check) {
  ThreadState& state = own;
  if (state.loop_failed != nullptr && state.loop_failed->load(std::memory_order_relaxed)) {
    // NOLINTNEXTLINE(bugprone-std-exception-baseclass): no handler of errors should catch it.
    throw LoopAbandoned();
  }
  if (now - state.last_check < time_between_interrupt_checks.count()) return;
  if (state.uninterrupted > 0 || ForkDelay::is_held()) return;
  state.last_check = now;
  // What a signal handler computes is no part of a trace that it interrupts.
  const InterpreterScope eager(nullptr);
  check();
}

}  // namespace

void detail::set_interrupt_check(InterruptCheck check) { host_check = check; }

bool host_checks_interrupts() { return host_check.load(std::memory_order_relaxed) != nullptr; }

std::int64_t coarse_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000);
}

void check_interrupt() {
  const detail::InterruptCheck check = host_check.load(std::memory_order_acquire);
  if (check != nullptr) check_at(coarse_milliseconds(), check);
}

Uninterrupted::Uninterrupted() { ++own.uninterrupted; }

Uninterrupted::~Uninterrupted() { --own.uninterrupted; }

TaskScope::TaskScope(const std::atomic<bool>& failed)
    : outer_(std::exchange(own.loop_failed, &failed)) {}

TaskScope::~TaskScope() { own.loop_failed = outer_; }

bool TaskScope::is_active() { return own.loop_failed != nullptr; }

void InterruptPoll::look() {
  const detail::InterruptCheck check = host_check.load(std::memory_order_acquire);
  if (check == nullptr) {
    countdown_ = std::numeric_limits<std::int32_t>::max();
    return;
  }
  const std::int64_t now = coarse_milliseconds();
  stride_ = now == last_look_ ? std::min(2 * stride_, longest_stride) : 1;
  countdown_ = stride_;
  last_look_ = now;
  check_at(now, check);
}

}  // namespace tenfold
