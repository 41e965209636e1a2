#include "runtime/src/threads/mailbox.h"

#include <sched.h>

#include <chrono>

#include "runtime/src/threads/futex.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {
namespace {

constexpr std::chrono::microseconds spin_time(100);
constexpr int spins_between_yields = 512;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

void Mailbox::offer() {
  if (state_.exchange(State::Offered, std::memory_order_acq_rel) == State::Asleep)
    futex_wake_all(&state_);
}

bool Mailbox::withdraw_or_wait() {
  if (state_.load(std::memory_order_acquire) == State::Offered &&
      change(State::Offered, State::Idle)) {
    return true;
  }
  if (spin_while(State::Working)) change(State::Working, State::WorkingAndAwaited);
  constexpr State awaited = State::WorkingAndAwaited;
  if (state_.load(std::memory_order_acquire) != awaited) return true;
  futex_wait(&state_, static_cast<std::uint32_t>(awaited), time_between_interrupt_checks);
  return state_.load(std::memory_order_acquire) != awaited;
}

void Mailbox::accept() {
  do {
    if (spin_while(State::Idle)) change(State::Idle, State::Asleep);
    while (state_.load(std::memory_order_acquire) == State::Asleep) {
      futex_wait(&state_, static_cast<std::uint32_t>(State::Asleep));
    }
  } while (!change(State::Offered, State::Working));
}

void Mailbox::finish() {
  if (state_.exchange(State::Idle, std::memory_order_acq_rel) == State::WorkingAndAwaited)
    futex_wake_all(&state_);
}

bool Mailbox::change(State from, State to) {
  return state_.compare_exchange_strong(from, to, std::memory_order_acq_rel);
}

/// True if the time ran out first.
bool Mailbox::spin_while(State state) const {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point deadline;;) {
    for (int spin = 0; spin < spins_between_yields; ++spin) {
      if (state_.load(std::memory_order_acquire) != state) return false;
      relax();
    }
    const Clock::time_point now = Clock::now();
    if (deadline == Clock::time_point()) deadline = now + spin_time;
    if (now >= deadline) return true;
    // The thread that is awaited may be queued on this very core.
    sched_yield();
  }
}

}  // namespace tenfold
