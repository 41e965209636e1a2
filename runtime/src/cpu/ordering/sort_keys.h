#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "runtime/src/core/fail.h"
#include "tenfold/dtype.h"

namespace tenfold::cpu_kernels {

/// An unsigned integer that is ordered as the element is: all NaNs are equal and above every
/// number, and the two zeros are equal.
template <class T>
std::uint64_t sort_key(const std::byte* element) {
  if constexpr (std::is_same_v<T, bool>) {
    return *element != std::byte{0} ? 1 : 0;
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr int top = 8 * sizeof(T) - 1;
    constexpr Bits sign = Bits{1} << top;
    const T x = *reinterpret_cast<const T*>(element);
    if constexpr (std::is_integral_v<T>) {
      return static_cast<Bits>(x) ^ sign;
    } else {
      // Adding +0 turns -0 into +0.
      const auto bits = std::bit_cast<Bits>(x + T{0});
      const Bits is_nan = __builtin_isnan(x) ? 1 : 0;
      return (bits ^ (-(bits >> top) | sign)) | -is_nan;
    }
  }
}

/// Calls `visitor(std::type_identity<T>())` for a working dtype that has an order.
template <class Visitor>
auto visit_ordered_dtype(DType dtype, const Visitor& visitor) {
  if (dtype == bool_) return visitor(std::type_identity<bool>());
  if (dtype == int32) return visitor(std::type_identity<std::int32_t>());
  if (dtype == int64) return visitor(std::type_identity<std::int64_t>());
  if (dtype == float32) return visitor(std::type_identity<float>());
  ensure(dtype == float64, "the elements to sort or search have an order");
  return visitor(std::type_identity<double>());
}

}  // namespace tenfold::cpu_kernels
