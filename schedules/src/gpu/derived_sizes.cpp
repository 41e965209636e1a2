#include "schedules/src/gpu/derived_sizes.h"

#include <algorithm>
#include <bit>

namespace tenfold::gpu {

Dim ceiling(Dim count, Dim divisor) { return (count + divisor - 1) / divisor; }

Dim exceeds(Dim a, Dim b) { return minimum(maximum(a - b, 0), 1); }

Dim DerivedSizes::named(Dim size) {
  return size.is_static() || is_symbol(size) ? size : symbol_for({size});
}

Dim DerivedSizes::power_of_two_above(Dim count, Dim limit) {
  const Dim least = minimum(count, limit);
  if (!least.is_static()) return symbol_for({least, true});
  return std::bit_ceil(static_cast<std::uint64_t>(least.value()));
}

Dim DerivedSizes::symbol_for(const DerivedSize& size) {
  const auto number = static_cast<std::size_t>(std::ranges::find(list_, size) - list_.begin());
  if (number == list_.size()) list_.push_back(size);
  return derived_symbol(number);
}

}  // namespace tenfold::gpu
