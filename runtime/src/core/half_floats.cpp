#include "tenfold/half_floats.h"

#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/half_bits.h"

namespace tenfold {
namespace {

/// Volatile keeps the arithmetic between the two changes of mode.
template <class From, class Conversion>
auto in_default_mode(From value, Conversion conversion) {
  const DefaultFloatMode mode;
  const volatile From given = value;
  const volatile auto converted = conversion(given);
  return converted;
}

}  // namespace

Float16::Float16(double value)
    : bits(in_default_mode(
          value, [](double x) { return half_bits::narrow_float16(half_bits::round_to_odd(x)); })) {}

Float16::operator float() const {
  return in_default_mode(bits, [](std::uint16_t x) { return half_bits::widen_float16(x); });
}

BFloat16::BFloat16(double value)
    : bits(in_default_mode(
          value, [](double x) { return half_bits::narrow_bfloat16(half_bits::round_to_odd(x)); })) {
}

BFloat16::operator float() const { return half_bits::widen_bfloat16(bits); }

}  // namespace tenfold
