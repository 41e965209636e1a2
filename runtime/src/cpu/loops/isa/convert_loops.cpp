#include "runtime/src/core/half_bits.h"
#include "runtime/src/cpu/loops/isa/map.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {
namespace {

template <IntegerLane To, FloatLane From>
To saturate(From x) {
  // The power of two just beyond the greatest integer, which itself may not be a float.
  constexpr From bound = static_cast<From>((greatest<To> >> 1) + 1) * 2;
  constexpr auto lowest = static_cast<From>(least<To>);
  const To truncated = static_cast<To>(((x > lowest) & (x < bound)) != 0 ? x : From{0});
  const To not_above = x <= lowest ? least<To> : truncated;
  return x >= bound ? greatest<To> : not_above;
}

template <class From, class To>
To convert(From x) {
  if constexpr (std::is_same_v<From, Float16Bits>) {
    return convert<float, To>(half_bits::widen_float16(static_cast<std::uint16_t>(x)));
  } else if constexpr (std::is_same_v<From, BFloat16Bits>) {
    return convert<float, To>(half_bits::widen_bfloat16(static_cast<std::uint16_t>(x)));
  } else if constexpr (ComplexLane<From> && FlagLane<To>) {
    return static_cast<Flag>((x.real != 0) | (x.imag != 0));
  } else if constexpr (ComplexLane<From> && !ComplexLane<To>) {
    return convert<PartOf<From>, To>(x.real);
  } else if constexpr (ComplexLane<From>) {
    return {static_cast<PartOf<To>>(x.real), static_cast<PartOf<To>>(x.imag)};
  } else if constexpr (ComplexLane<To>) {
    return {convert<From, PartOf<To>>(x), 0};
  } else if constexpr (std::is_enum_v<To>) {
    const float single = sizeof(From) < 4 || std::is_same_v<From, float>
                             ? convert<From, float>(x)
                             : half_bits::round_to_odd(static_cast<double>(x));
    return To{std::is_same_v<To, Float16Bits> ? half_bits::narrow_float16(single)
                                              : half_bits::narrow_bfloat16(single)};
  } else if constexpr (FlagLane<From> || FlagLane<To>) {
    return static_cast<To>(x != 0);
  } else if constexpr (IntegerLane<To> && FloatLane<From>) {
    return saturate<To>(x);
  } else if constexpr (std::is_same_v<From, std::uint32_t> && std::is_same_v<To, float>) {
    // GCC's own sequence is this with a fused multiply-add, which no loop here may have.
    const auto half = [](From bits) { return static_cast<float>(static_cast<int>(bits)); };
    return half(x >> 16) * 0x1p16F + half(x & 0xffff);
  } else {
    return static_cast<To>(x);  // NOLINT(bugprone-signed-char-misuse): it is a number.
  }
}

}  // namespace

MapLoop find_convert(DType from, DType to) {
  return visit_stored_lane(from, [to]<class From>() {
    return visit_stored_lane(to, []<class To>() -> MapLoop { return map<convert<From, To>>; });
  });
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
