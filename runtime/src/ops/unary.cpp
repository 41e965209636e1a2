#include <limits>
#include <numbers>

#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/special.h"

namespace tenfold {
namespace {

Tensor unary(Op op, const Tensor& x) { return bind(op, NoAttributes{}, {x}); }

Tensor elementary(Op op, const Tensor& x) {
  return unary(op, *Converted(info(op).name, x, inexact_dtype(x.dtype())));
}

Tensor to_whole(Op op, const Tensor& x) {
  return kind(x.dtype()) <= DTypeKind::Integer ? as_result(x) : unary(op, x);
}

/// `scale` is the logarithm of e to the base of `op`.
Tensor logarithm(Op op, double scale, const Tensor& x) {
  if (!is_complex(x.dtype())) return elementary(op, x);
  const Tensor natural = log(x);
  return complex(multiply(real(natural), scale), multiply(imag(natural), scale));
}

Tensor is_real_infinity(const Tensor& x) {
  return equal(abs(x), std::numeric_limits<double>::infinity());
}

}  // namespace

Tensor astype(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? as_result(x) : bind(Op::Convert, ConvertAttributes{dtype}, {x});
}

Tensor bitcast(const Tensor& x, DType dtype) {
  return bind(Op::Bitcast, ConvertAttributes{dtype}, {x});
}

Tensor positive(const Tensor& x) {
  check_dtype("positive", Accepts::Number, x.dtype());
  return as_result(x);
}

Tensor negative(const Tensor& x) { return unary(Op::Negative, x); }
Tensor abs(const Tensor& x) { return unary(Op::Abs, x); }
Tensor sign(const Tensor& x) { return unary(Op::Sign, x); }

Tensor floor(const Tensor& x) { return to_whole(Op::Floor, x); }
Tensor ceil(const Tensor& x) { return to_whole(Op::Ceil, x); }
Tensor trunc(const Tensor& x) { return to_whole(Op::Trunc, x); }

Tensor round(const Tensor& x) {
  return is_complex(x.dtype()) ? complex(round(real(x)), round(imag(x))) : to_whole(Op::Round, x);
}

Tensor conj(const Tensor& x) { return is_complex(x.dtype()) ? unary(Op::Conj, x) : as_result(x); }
Tensor real(const Tensor& x) { return is_complex(x.dtype()) ? unary(Op::Real, x) : as_result(x); }
Tensor imag(const Tensor& x) { return is_complex(x.dtype()) ? unary(Op::Imag, x) : zeros_like(x); }

Tensor logical_not(const Tensor& x) {
  return unary(Op::LogicalNot, *Converted("logical_not", x, bool_));
}

Tensor isnan(const Tensor& x) { return unary(Op::IsNan, x); }
Tensor isfinite(const Tensor& x) { return unary(Op::IsFinite, x); }

Tensor isinf(const Tensor& x) {
  if (!is_inexact(x.dtype())) return zeros_like(x, bool_);
  if (!is_complex(x.dtype())) return is_real_infinity(x);
  return logical_or(is_real_infinity(real(x)), is_real_infinity(imag(x)));
}

Tensor exp(const Tensor& x) { return elementary(Op::Exp, x); }
Tensor expm1(const Tensor& x) { return elementary(Op::Expm1, x); }
Tensor log(const Tensor& x) { return elementary(Op::Log, x); }
Tensor log1p(const Tensor& x) { return elementary(Op::Log1p, x); }
Tensor log2(const Tensor& x) { return logarithm(Op::Log2, std::numbers::log2e, x); }
Tensor log10(const Tensor& x) { return logarithm(Op::Log10, std::numbers::log10e, x); }
Tensor sin(const Tensor& x) { return elementary(Op::Sin, x); }
Tensor cos(const Tensor& x) { return elementary(Op::Cos, x); }
Tensor tanh(const Tensor& x) { return elementary(Op::Tanh, x); }
Tensor sqrt(const Tensor& x) { return elementary(Op::Sqrt, x); }
Tensor rsqrt(const Tensor& x) { return elementary(Op::Rsqrt, x); }
Tensor erf(const Tensor& x) { return elementary(Op::Erf, x); }
Tensor erfc(const Tensor& x) { return elementary(Op::Erfc, x); }
Tensor lgamma(const Tensor& x) { return elementary(Op::Lgamma, x); }

Tensor stop_gradient(const Tensor& x) {
  return with_weakness(unary(Op::StopGradient, x), x.is_weak());
}

}  // namespace tenfold
