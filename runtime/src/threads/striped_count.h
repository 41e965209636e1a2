#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace tenfold {

/// A count that many threads change and that is seldom read. Each thread changes one stripe, so
/// that few share a cache line.
class StripedCount {
 public:
  /// The stripe for a thread that has none yet.
  std::atomic<int>& next_stripe() {
    return stripes_[turn_.fetch_add(1, std::memory_order_relaxed) % stripes_.size()].count;
  }

  int total() const {
    int sum = 0;
    for (const Stripe& stripe : stripes_) sum += stripe.count.load();
    return sum;
  }

  void reset() {
    for (Stripe& stripe : stripes_) stripe.count.store(0);
  }

 private:
  struct alignas(128) Stripe {
    std::atomic<int> count = 0;
  };

  std::array<Stripe, 32> stripes_;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace tenfold
