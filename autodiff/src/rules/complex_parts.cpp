#include "autodiff/src/rules/elementwise.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

// Conversions, and the ops that are not holomorphic, which treat a complex number as a point in the
// plane.

namespace tenfold {
namespace {

Tensor converted_back(const Application& use, const Tensor& cotangent) {
  const DType dtype = use.types[0].dtype;
  const Tensor kept =
      is_complex(cotangent.dtype()) && !is_complex(dtype) ? real(cotangent) : cotangent;
  return kept.dtype() == dtype ? kept : astype(kept, dtype);
}

Tensor conjugated(const Application& /*use*/, const Tensor& cotangent) { return conj(cotangent); }

Tensor as_imaginary(const Application& /*use*/, const Tensor& cotangent) {
  return complex(0, cotangent);
}

Tensor push_make_complex(const Application& use, const Refs<Tensor>& tangents) {
  return spread_to_result(use, complex(or_zero(tangents[0]), or_zero(tangents[1])));
}

void pull_make_complex(const Application& use, const Tensor& cotangent, const Mask& wanted,
                       std::span<Tensor> cotangents) {
  if (wanted[0]) cotangents[0] = sum_to_shape(real(cotangent), use.types[0].shape);
  if (wanted[1]) cotangents[1] = sum_to_shape(imag(cotangent), use.types[1].shape);
}

/// A unit vector, or 0.
struct Direction {
  Tensor x;
  Tensor y;

  Tensor component_of(const Tensor& z) const {
    return chain_multiply(real(z), x) + chain_multiply(imag(z), y);
  }
  Tensor times(const Tensor& length) const {
    return complex(chain_multiply(length, x), chain_multiply(length, y));
  }
};

Direction outwards(const Tensor& z) {
  const Tensor unit = sign(z);
  return {real(unit), imag(unit)};
}

Tensor push_abs(const Application& use, const Refs<Tensor>& tangents) {
  return outwards(use.operands[0]).component_of(tangents[0]);
}

Tensor pull_abs(const Application& use, const Tensor& cotangent) {
  return outwards(use.operands[0]).times(cotangent);
}

/// A projection on the circle's tangent, over the radius, which is its own adjoint.
Tensor pull_sign(const Application& use, const Tensor& cotangent) {
  const Direction around{-imag(use.result), real(use.result)};
  return around.times(
      chain_multiply(around.component_of(cotangent), reciprocal(abs(use.operands[0]))));
}

Tensor push_sign(const Application& use, const Refs<Tensor>& tangents) {
  return pull_sign(use, tangents[0]);
}

}  // namespace

constexpr Rule convert_rule = linear_rule<converted_back>;
constexpr Rule conj_rule = linear_rule<conjugated>;
constexpr Rule real_rule = linear_rule<converted_back>;
constexpr Rule imag_rule = linear_rule<as_imaginary>;
constexpr Rule make_complex_rule{always_reads<0>, push_make_complex, pull_make_complex};
constexpr Rule complex_abs_rule{always_reads<0b1>, push_abs, to_first<pull_abs>};
constexpr Rule complex_sign_rule{always_reads<0b1, true>, push_sign, to_first<pull_sign>};

}  // namespace tenfold
