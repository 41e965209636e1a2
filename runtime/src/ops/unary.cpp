#include <limits>

#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

Tensor unary(Op op, const Tensor& x) { return bind(op, NoAttributes{}, {x}); }

Tensor elementary(Op op, const Tensor& x) {
  return unary(op, *Converted(info(op).name, x, inexact_dtype(x.dtype())));
}

Tensor is_real_infinity(const Tensor& x) {
  return equal(abs(x), std::numeric_limits<double>::infinity());
}

}  // namespace

Tensor astype(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? as_result(x) : bind(Op::Convert, ConvertAttributes{dtype}, {x});
}

Tensor negative(const Tensor& x) { return unary(Op::Negative, x); }
Tensor abs(const Tensor& x) { return unary(Op::Abs, x); }
Tensor sign(const Tensor& x) { return unary(Op::Sign, x); }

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
Tensor sin(const Tensor& x) { return elementary(Op::Sin, x); }
Tensor cos(const Tensor& x) { return elementary(Op::Cos, x); }
Tensor tanh(const Tensor& x) { return elementary(Op::Tanh, x); }
Tensor sqrt(const Tensor& x) { return elementary(Op::Sqrt, x); }
Tensor rsqrt(const Tensor& x) { return elementary(Op::Rsqrt, x); }
Tensor erf(const Tensor& x) { return elementary(Op::Erf, x); }
Tensor erfc(const Tensor& x) { return elementary(Op::Erfc, x); }

Tensor stop_gradient(const Tensor& x) {
  return with_weakness(unary(Op::StopGradient, x), x.is_weak());
}

}  // namespace tenfold
