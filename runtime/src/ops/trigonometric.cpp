#include <numbers>

#include "runtime/src/ops/chain_rule.h"
#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/elementwise_composite.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

// The functions that are primitives for real numbers. Their complex forms follow Kahan, "Branch
// cuts for complex elementary functions" (1987), in complex128, and have the special values of C99.

namespace tenfold {
namespace {

constexpr double half_pi = std::numbers::pi / 2;
/// Beyond this, and below its reciprocal, the first term of a series has full precision.
constexpr double far = 0x1p28;

// These move parts, and so keep infinities and the signs of zeros.
Tensor times_i(const Tensor& z) { return complex(-imag(z), real(z)); }
Tensor over_i(const Tensor& z) { return complex(imag(z), -real(z)); }
Tensor plus(const Tensor& z, double shift) {
  return is_complex(z.dtype()) ? complex(real(z) + shift, imag(z)) : z + shift;
}

struct Point {
  explicit Point(const Tensor& given)
      : z(astype(given, complex128)),
        x(real(z)),
        y(imag(z)),
        size(maximum(abs(x), abs(y))),
        is_far(isinf(z) | (size > far)) {}

  Tensor z, x, y, size, is_far;
};

/// The roots of 1 - z and 1 + z, from which asin and acos follow.
struct Roots {
  explicit Roots(const Point& at) : below(sqrt(plus(-at.z, 1))), above(sqrt(plus(at.z, 1))) {}

  Tensor below, above;
};

Tensor imag_of_asin(const Point& at, const Roots& roots) {
  const Tensor usual =
      asinh((real(roots.below) * imag(roots.above)) - (imag(roots.below) * real(roots.above)));
  const Tensor distant = copysign(real(log(at.z)) + std::numbers::ln2, at.y);
  return where(at.is_far, distant, where(at.size < 1 / far, at.y, usual));
}

Tensor complex_asin(const Tensor& z) {
  const Point at(z);
  const Roots roots(at);
  const Tensor cosine =
      (real(roots.below) * real(roots.above)) - (imag(roots.below) * imag(roots.above));
  const Tensor angle = atan2(at.x, where(at.is_far, abs(at.y), cosine));
  return astype(complex(where(at.x == 0, at.x, angle), imag_of_asin(at, roots)), z.dtype());
}

Tensor complex_acos(const Tensor& z) {
  const Point at(z);
  const Roots roots(at);
  const Tensor part = atan2(where(at.is_far, abs(at.y), real(roots.below)),
                            where(at.is_far, at.x, real(roots.above)));
  const Tensor angle = where(at.x == 0, half_pi, where(at.is_far, part, 2 * part));
  return astype(complex(angle, -imag_of_asin(at, roots)), z.dtype());
}

Tensor complex_acosh(const Tensor& z) {
  const Tensor angle = complex_acos(z);
  return complex(abs(imag(angle)),
                 where(isnan(imag(z)), real(angle), copysign(real(angle), imag(z))));
}

Tensor complex_atanh(const Tensor& z) {
  const Point at(z);
  const Tensor x = abs(at.x);
  const Tensor y = abs(at.y);
  const Tensor inverse = where(isinf(at.z), 0, 1 / at.z);
  // Beside the pole the square of y would underflow.
  const Tensor near = where((x == 1) & (y < 1 / far), (std::numbers::ln2 - log(y)) / 2,
                            log1p((4 * x) / (square(1 - x) + square(y))) / 4);
  const Tensor growth = where(x == 0, 0, where(at.is_far, abs(real(inverse)), near));
  const Tensor angle = where(at.is_far & ~isnan(y), half_pi - abs(imag(inverse)),
                             atan2(2 * y, ((1 - x) * (1 + x)) - square(y)) / 2);
  return astype(complex(copysign(growth, at.x), copysign(angle, at.y)), z.dtype());
}

Tensor real_atan(const Tensor& x) { return atan2(x, 1); }
Tensor atan_slope(const Tensor& x) { return 1 / (1 + square(x)); }

// Each slope is a composite too, since the derivative of its formula would cancel near 0.

Tensor asin_slope_formula(const Tensor& x) {
  return is_complex(x.dtype()) ? rsqrt(plus(-x, 1)) * rsqrt(plus(x, 1)) : rsqrt((1 - x) * (1 + x));
}

Tensor asinh_slope_formula(const Tensor& x) { return 1 / hypot(x, 1); }
Tensor acosh_slope_formula(const Tensor& x) { return rsqrt(plus(x, -1)) * rsqrt(plus(x, 1)); }
Tensor atanh_slope_formula(const Tensor& x) { return (1 / (1 - x)) / (1 + x); }

/// For a slope s whose derivative is `Factor` x s^`Power`.
template <int Factor, int Power>
constexpr CompositeRule curvature = {
    .reads_operands = 0b1,
    .reads_result = true,
    .partial = [](const CompositeUse& use, std::size_t) {
      const Tensor product = chain_multiply(use.operands[0], use.result) * use.result;
      return Factor * (Power == 3 ? product * use.result : product);
    }};

constexpr Composite asin_slope_definition =
    unary_composite<asin_slope_formula>("asin_slope", curvature<1, 3>);
constexpr Composite asinh_slope_definition =
    unary_composite<asinh_slope_formula>("asinh_slope", curvature<-1, 3>);
constexpr Composite acosh_slope_definition =
    unary_composite<acosh_slope_formula>("acosh_slope", curvature<-1, 3>);
constexpr Composite atanh_slope_definition =
    unary_composite<atanh_slope_formula>("atanh_slope", curvature<2, 2>);
constexpr Composite asin_definition = unary_composite<complex_asin, asin_slope>("complex_asin");
constexpr Composite acos_definition = unary_composite<complex_acos, acos_slope>("complex_acos");
constexpr Composite acosh_definition = unary_composite<complex_acosh, acosh_slope>("complex_acosh");
constexpr Composite atanh_definition = unary_composite<complex_atanh, atanh_slope>("complex_atanh");
constexpr Composite atan_definition = unary_composite<real_atan, atan_slope>("atan");

Tensor of_real(Op op, const Tensor& x) {
  return bind(op, NoAttributes{}, {*Converted(info(op).name, x, inexact_dtype(x.dtype()))});
}

Tensor either(Op op, const Composite& for_complex, const Tensor& x) {
  return is_complex(x.dtype()) ? bind_unary(for_complex, x) : of_real(op, x);
}

}  // namespace

std::vector<const Composite*> trigonometric_composites() {
  return {&asin_slope_definition,  &asinh_slope_definition, &acosh_slope_definition,
          &atanh_slope_definition, &asin_definition,        &acos_definition,
          &acosh_definition,       &atanh_definition,       &atan_definition};
}

Tensor asin_slope(const Tensor& x) { return bind_unary(asin_slope_definition, x); }
Tensor acos_slope(const Tensor& x) { return -asin_slope(x); }
Tensor asinh_slope(const Tensor& x) { return bind_unary(asinh_slope_definition, x); }
Tensor acosh_slope(const Tensor& x) { return bind_unary(acosh_slope_definition, x); }
Tensor atanh_slope(const Tensor& x) { return bind_unary(atanh_slope_definition, x); }

Tensor tan(const Tensor& x) {
  return is_complex(x.dtype()) ? over_i(tanh(times_i(x))) : of_real(Op::Tan, x);
}
Tensor sinh(const Tensor& x) {
  return is_complex(x.dtype()) ? times_i(sin(over_i(x))) : of_real(Op::Sinh, x);
}
Tensor cosh(const Tensor& x) {
  return is_complex(x.dtype()) ? cos(over_i(x)) : of_real(Op::Cosh, x);
}
Tensor asinh(const Tensor& x) {
  return is_complex(x.dtype()) ? times_i(asin(over_i(x))) : of_real(Op::Asinh, x);
}

Tensor atan(const Tensor& x) {
  return is_complex(x.dtype()) ? over_i(atanh(times_i(x))) : apply_to_reals(atan_definition, x);
}

Tensor asin(const Tensor& x) { return either(Op::Asin, asin_definition, x); }
Tensor acos(const Tensor& x) { return either(Op::Acos, acos_definition, x); }
Tensor acosh(const Tensor& x) { return either(Op::Acosh, acosh_definition, x); }
Tensor atanh(const Tensor& x) { return either(Op::Atanh, atanh_definition, x); }

Tensor atan2(const Operand& y, const Operand& x) {
  const DType dtype = float_dtype("atan2", promoted_dtype({y, x}));
  return bind(Op::Atan2, NoAttributes{},
              {*Converted("atan2", y, dtype), *Converted("atan2", x, dtype)});
}

Tensor hypot(const Operand& a, const Operand& b) {
  const DType dtype = float_dtype("hypot", promoted_dtype({a, b}));
  broadcast_shape("hypot", shape_of_operand(a), shape_of_operand(b));
  return astype(abs(complex(*Converted("hypot", a, dtype), *Converted("hypot", b, dtype))), dtype);
}

}  // namespace tenfold
