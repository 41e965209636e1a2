#include <limits>
#include <numbers>

#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/composite.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/composites.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

namespace tenfold {
namespace {

TensorType broadcast_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands) {
  TensorType type = operands[0];
  for (const TensorType& operand : operands) {
    type.shape = broadcast_shape(attributes.definition->name, type.shape, operand.shape);
  }
  return type;
}

/// exp(-|x|) cannot overflow, and serves both signs.
Tensor stable_sigmoid(const Tensor& x) {
  const Tensor small = exp(-abs(x));
  return where(x < 0, small, 1) / (1 + small);
}

/// `x` times a gate that has fallen to 0 long before `x` is -inf, where the product would be NaN.
Tensor gated(const Tensor& x, const Tensor& gate) {
  return maximum(x, std::numeric_limits<float>::lowest()) * gate;
}

Tensor stable_silu(const Tensor& x) { return gated(x, stable_sigmoid(x)); }

Tensor stable_softplus(const Tensor& x) { return maximum(x, 0) + log1p(exp(-abs(x))); }

Tensor stable_gelu(const Tensor& x) {
  constexpr double inverse_root_two = std::numbers::sqrt2 / 2;
  return gated(x, 0.5 * (1 + erf(x * inverse_root_two)));
}

/// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u.
Tensor stable_gelu_tanh(const Tensor& x) {
  constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double cubic = 0.044715 * linear;
  return gated(x, stable_sigmoid(x * (linear + (cubic * square(x)))));
}

Tensor stable_logaddexp(const CompositeAttributes& /*unused*/, const Refs<Tensor>& operands) {
  const Tensor& a = operands[0];
  const Tensor& b = operands[1];
  // Equal infinities have no difference.
  return maximum(a, b) + log1p(exp(where(a == b, 0, -abs(a - b))));
}

template <Tensor (*Formula)(const Tensor&)>
constexpr Composite unary_composite(std::string_view name) {
  return {name, broadcast_type,
          [](const CompositeAttributes&, const Refs<Tensor>& x) { return Formula(x[0]); }};
}

constexpr Composite sigmoid_definition = unary_composite<stable_sigmoid>("sigmoid");
constexpr Composite silu_definition = unary_composite<stable_silu>("silu");
constexpr Composite softplus_definition = unary_composite<stable_softplus>("softplus");
constexpr Composite gelu_definition = unary_composite<stable_gelu>("gelu");
constexpr Composite gelu_tanh_definition = unary_composite<stable_gelu_tanh>("gelu_tanh");
constexpr Composite logaddexp_definition{"logaddexp", broadcast_type, stable_logaddexp};

Tensor activate(const Composite& definition, const Tensor& x) {
  return bind(Op::Composite, CompositeAttributes{&definition},
              {*Converted(definition.name, x, float_dtype(definition.name, x.dtype()))});
}

}  // namespace

Tensor sigmoid(const Tensor& x) { return activate(sigmoid_definition, x); }
Tensor silu(const Tensor& x) { return activate(silu_definition, x); }
Tensor softplus(const Tensor& x) { return activate(softplus_definition, x); }
Tensor gelu(const Tensor& x) { return activate(gelu_definition, x); }
Tensor gelu_tanh(const Tensor& x) { return activate(gelu_tanh_definition, x); }

Tensor logaddexp(const Operand& a, const Operand& b) {
  const DType dtype = float_dtype("logaddexp", promoted_dtype({a, b}));
  return bind(Op::Composite, CompositeAttributes{&logaddexp_definition},
              {*Converted("logaddexp", a, dtype), *Converted("logaddexp", b, dtype)});
}

}  // namespace tenfold
