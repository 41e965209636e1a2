#include <algorithm>
#include <limits>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/composite.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/composites.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

// Composites that work on rows: the elements that differ only along the given axes.

namespace tenfold {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

TensorType same_type(const CompositeAttributes& /*unused*/, const Refs<TensorType>& operands) {
  return operands[0];
}

TensorType reduced_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands) {
  const TensorType& x = operands[0];
  return {x.dtype, extents_of(x.shape, other_axes(attributes.axes, x.rank())), x.device};
}

/// An empty tensor may have empty rows, which have no greatest element.
Tensor row_max(const Tensor& x, const AxisList& axes) {
  return is_empty(x.shape()) ? sum(x, axes, {.keepdims = true}) : max(x, axes, {.keepdims = true});
}

Tensor stable_logsumexp(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  const Tensor& x = operands[0];
  const Tensor top = row_max(x, attributes.axes);
  // Unshifted, a row whose greatest element is infinite comes out as that element.
  const Tensor shift = where(isfinite(top), top, 0);
  return squeeze(log(sum(exp(x - shift), attributes.axes, {.keepdims = true})) + shift,
                 attributes.axes);
}

Tensor stable_softmax(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  Tensor weights = exp(operands[0] - row_max(operands[0], attributes.axes));
  weights /= sum(weights, attributes.axes, {.keepdims = true});
  return weights;
}

Tensor stable_log_softmax(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  Tensor shifted = operands[0] - row_max(operands[0], attributes.axes);
  shifted -= log(sum(exp(shifted), attributes.axes, {.keepdims = true}));
  return shifted;
}

Tensor stable_masked_softmax(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  const Tensor& mask = operands[1];
  return where(mask, stable_softmax(attributes, {where(mask, operands[0], -infinity)}), 0);
}

Tensor stable_masked_log_softmax(const CompositeAttributes& attributes,
                                 const Refs<Tensor>& operands) {
  const Tensor& mask = operands[1];
  return where(mask, stable_log_softmax(attributes, {where(mask, operands[0], -infinity)}),
               -infinity);
}

/// Squares of numbers between 1 / `limit` and `limit` can be summed, and `factor` brings any larger
/// number back among them.
struct SafeRange {
  double limit;
  double factor;
  double least_positive;
};

constexpr SafeRange single_range{0x1p44, 0x1p-82, 0x1p-149};
constexpr SafeRange double_range{0x1p450, 0x1p-600, 0x1p-1074};

/// Rows whose squares would overflow or vanish are first scaled by a power of two, which is exact.
template <bool Centre>
Tensor stable_norm(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  const DefaultFloatMode mode;
  const Tensor& x = operands[0];
  const AxisList& axes = attributes.axes;
  const double epsilon = attributes.parameter;
  const auto [limit, factor, least] = x.dtype() == float64 ? double_range : single_range;
  const Tensor highest = row_max(Centre ? x : abs(x), axes);
  const Tensor lowest = Centre ? -row_max(-x, axes) : Tensor();
  const Tensor top = Centre ? maximum(highest, -lowest) : highest;
  const Tensor is_huge = top > limit;
  const Tensor one = scalar(1, x.dtype());
  const Tensor scale =
      where(is_huge, factor, epsilon > 0 ? one : where(top < 1 / limit, 1 / factor, one));
  // It stays above 0, so that a constant row gives 0 and not 0 / 0.
  const double scaled_epsilon = epsilon > 0 ? std::max(epsilon * factor * factor, least) : 0;

  Tensor y = x * scale;
  // Rounding can put a mean outside its row's range, which a small variance would magnify.
  if (Centre) y -= clip(mean(y, axes, {.keepdims = true}), lowest * scale, highest * scale);
  y *= rsqrt(mean(square(y), axes, {.keepdims = true}) +
             where(is_huge, scaled_epsilon, scalar(epsilon, x.dtype())));
  return y;
}

constexpr Composite logsumexp_definition{"logsumexp", reduced_type, stable_logsumexp};
constexpr Composite softmax_definition{"softmax", same_type, stable_softmax};
constexpr Composite log_softmax_definition{"log_softmax", same_type, stable_log_softmax};
constexpr Composite masked_softmax_definition{"masked_softmax", same_type, stable_masked_softmax};
constexpr Composite masked_log_softmax_definition{"masked_log_softmax", same_type,
                                                  stable_masked_log_softmax};
constexpr Composite layer_norm_definition{"layer_norm", same_type, stable_norm<true>};
constexpr Composite rms_norm_definition{"rms_norm", same_type, stable_norm<false>};

Tensor over_rows(const Composite& definition, const Tensor& x, const Axes& axes,
                 const Tensor* mask = nullptr, double parameter = 0) {
  const std::string_view op = definition.name;
  const CompositeAttributes attributes{&definition, resolve_axes(op, axes, x.ndim()), parameter};
  const Converted values(op, x, float_dtype(op, x.dtype()));
  if (mask == nullptr) return bind(Op::Composite, attributes, {*values});
  if (mask->dtype() != bool_) {
    fail<DTypeError>("{}: the mask must be bool, not {}; compare first", op, mask->dtype());
  }
  check_broadcasts_to(op, mask->shape(), x.shape());
  return bind(Op::Composite, attributes, {*values, *mask});
}

Tensor normalize(const Composite& definition, const Tensor& x, const NormalizeOptions& options) {
  if (!(options.epsilon >= 0)) {
    fail<ArgumentError>("{}: epsilon must be at least 0, not {}", definition.name, options.epsilon);
  }
  if (options.weight) check_broadcasts_to(definition.name, options.weight->shape(), x.shape());
  if (options.bias) check_broadcasts_to(definition.name, options.bias->shape(), x.shape());
  Tensor y = over_rows(definition, x, options.axes, nullptr, options.epsilon);
  if (options.weight) y = multiply(y, *options.weight);
  if (options.bias) y = add(y, *options.bias);
  return y;
}

}  // namespace

Tensor logsumexp(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  const Tensor result = over_rows(logsumexp_definition, x, axes);
  return options.keepdims ? expand_dims(result, resolve_axes("logsumexp", axes, x.ndim())) : result;
}

Tensor softmax(const Tensor& x, const Axes& axes) { return over_rows(softmax_definition, x, axes); }

Tensor log_softmax(const Tensor& x, const Axes& axes) {
  return over_rows(log_softmax_definition, x, axes);
}

Tensor masked_softmax(const Tensor& x, const Tensor& mask, const Axes& axes) {
  return over_rows(masked_softmax_definition, x, axes, &mask);
}

Tensor masked_log_softmax(const Tensor& x, const Tensor& mask, const Axes& axes) {
  return over_rows(masked_log_softmax_definition, x, axes, &mask);
}

Tensor layer_norm(const Tensor& x, const NormalizeOptions& options) {
  return normalize(layer_norm_definition, x, options);
}

Tensor rms_norm(const Tensor& x, const NormalizeOptions& options) {
  return normalize(rms_norm_definition, x, options);
}

}  // namespace tenfold
