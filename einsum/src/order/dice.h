#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace tenfold::contraction {

/// The random numbers of one trial. The standard fixes its engines' bits, but not its
/// distributions', so those are not used.
class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t trial) {
    std::seed_seq words = {seed & 0xffffffff, seed >> 32, trial & 0xffffffff, trial >> 32};
    engine_.seed(words);
  }

  std::uint64_t bits() { return engine_(); }
  /// In (0, 1).
  double fraction() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  /// Its logarithm is uniform.
  double between(double low, double high) { return low * std::pow(high / low, fraction()); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tenfold::contraction
