#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <climits>
#include <cstdint>
#include <ctime>

// std::atomic::wait would add a spin of its own, and a table of waiters that `fork` leaves stale.

namespace tenfold {

/// Sleeps if the 32 bits at `word` hold `value`, until woken or for no reason.
inline void futex_wait(const void* word, std::uint32_t value) {
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

/// The same for at most `limit`, which is less than a second.
inline void futex_wait(const void* word, std::uint32_t value, std::chrono::nanoseconds limit) {
  const timespec time{0, limit.count()};
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, &time, nullptr, 0);
}

inline void futex_wake_all(const void* word) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace tenfold
