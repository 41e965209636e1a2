#pragma once

#include <cstdint>
#include <vector>

#include "runtime/src/gpu/fused_kernel.h"

// The arithmetic of launch shapes. Integers give integers, so one rule serves static sizes and
// symbolic ones.

namespace tenfold::gpu {

constexpr std::int64_t ceiling(std::int64_t count, std::int64_t divisor) {
  return (count / divisor) + (count % divisor == 0 ? 0 : 1);
}
Dim ceiling(Dim count, Dim divisor);

/// 1 where `a > b`, and 0 elsewhere.
Dim exceeds(Dim a, Dim b);

/// Gives symbols to the numbers that the host works out for one kernel.
class DerivedSizes {
 public:
  explicit DerivedSizes(std::vector<DerivedSize>& list) : list_(list) {}

  /// The same number, which is at least 0, in a form that keeps later expressions short.
  Dim named(Dim size);
  /// The least power of two that is at least `count`, or else `limit`, which is one.
  Dim power_of_two_above(Dim count, Dim limit);

 private:
  Dim symbol_for(const DerivedSize& size);

  std::vector<DerivedSize>& list_;
};

}  // namespace tenfold::gpu
