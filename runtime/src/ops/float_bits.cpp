#include "runtime/src/ops/float_bits.h"

#include <cstdint>

#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/elementwise_composite.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

namespace tenfold {
namespace {

Tensor as_bits(const Tensor& x) { return bitcast(x, bits_of(x.dtype())); }

std::int64_t sign_mask(DType dtype) { return INT64_MIN >> (64 - (8 * itemsize(dtype))); }

/// A GPU's negation need not keep the sign of a NaN.
Tensor with_sign_bit(const Tensor& a, const Tensor& b) {
  const std::int64_t mask = sign_mask(a.dtype());
  return bitcast((as_bits(a) & ~mask) | (as_bits(b) & mask), a.dtype());
}

Tensor copysign_partial(const Tensor& a, const Tensor& b, std::size_t operand) {
  return operand == 0 ? where(signbit(b), -sign(a), sign(a)) : zeros_like(b);
}

constexpr Composite copysign_definition =
    binary_composite<with_sign_bit, copysign_partial>("copysign");

}  // namespace

std::vector<const Composite*> float_bit_composites() { return {&copysign_definition}; }

Tensor signbit(const Tensor& x) {
  return less(as_bits(*Converted("signbit", x, float_dtype("signbit", x.dtype()))), 0);
}

Tensor copysign(const Operand& magnitude, const Operand& sign) {
  return apply_to_reals(copysign_definition, magnitude, sign);
}

Tensor nextafter(const Operand& from, const Operand& to) {
  const DType dtype = float_dtype("nextafter", promoted_dtype({from, to}));
  broadcast_shape("nextafter", shape_of_operand(from), shape_of_operand(to));
  const Tensor start = *Converted("nextafter", from, dtype);
  const Tensor a = stop_gradient(start);
  const Tensor b = stop_gradient(*Converted("nextafter", to, dtype));
  const Tensor moved = where((a < b) == (a < 0), as_bits(a) - 1, as_bits(a) + 1);
  const Tensor next = bitcast(where(a == 0, (as_bits(b) & sign_mask(dtype)) | 1, moved), dtype);
  const Tensor value = where(isnan(a), a, where((a == b) | isnan(b), b, next));
  // This takes away +0, which carries the derivative.
  return subtract(value, where(isfinite(a), a - start, 0));
}

}  // namespace tenfold
