#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

#include "runtime/src/threads/interrupts.h"

namespace tenfold::contraction {

/// Counts a search's work, of which a unit is about one look at a label, and tells it when to stop.
/// A limit on work, unlike a deadline, gives the same result on every run.
class Effort {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Effort(std::int64_t limit = std::numeric_limits<std::int64_t>::max(),
                  Clock::time_point deadline = Clock::time_point::max())
      : limit_(limit), deadline_(deadline) {}

  /// It throws if the host interrupts.
  void spend(std::int64_t work) {
    spent_ += work;
    if (spent_ < next_look_) return;
    next_look_ = spent_ + work_between_looks;
    check_interrupt();
    is_late_ = Clock::now() >= deadline_;
  }

  std::int64_t spent() const { return spent_; }
  std::int64_t left() const { return limit_ - spent_; }
  bool is_over() const { return is_late_ || spent_ >= limit_; }

 private:
  static constexpr std::int64_t work_between_looks = 1 << 16;

  std::int64_t limit_;
  Clock::time_point deadline_;
  std::int64_t spent_ = 0;
  std::int64_t next_look_ = 0;
  bool is_late_ = false;
};

}  // namespace tenfold::contraction
