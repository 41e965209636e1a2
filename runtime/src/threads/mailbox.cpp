#include "runtime/src/threads/mailbox.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>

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
  if (state_.exchange(State::Offered, std::memory_order_acq_rel) == State::Asleep) wake();
}

void Mailbox::withdraw_or_wait() {
  if (state_.load(std::memory_order_acquire) == State::Offered &&
      change(State::Offered, State::Idle)) {
    return;
  }
  if (spin_while(State::Working) && change(State::Working, State::WorkingAndAwaited)) {
    sleep_while(State::WorkingAndAwaited);
  }
}

void Mailbox::accept() {
  do {
    if (spin_while(State::Idle) && change(State::Idle, State::Asleep)) sleep_while(State::Asleep);
  } while (!change(State::Offered, State::Working));
}

void Mailbox::finish() {
  if (state_.exchange(State::Idle, std::memory_order_acq_rel) == State::WorkingAndAwaited) wake();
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

// std::atomic::wait would add a spin of its own, and a table of waiters that `fork` leaves stale.
void Mailbox::sleep_while(State state) {
  while (state_.load(std::memory_order_acquire) == state) {
    syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, static_cast<std::uint32_t>(state), nullptr,
            nullptr, 0);
  }
}

void Mailbox::wake() { syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0); }

}  // namespace tenfold
