#include <algorithm>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/ops/chain_rule.h"
#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/rows.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/composites.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

// layer_norm, which centres its rows, and rms_norm, which does not, with their derivatives.

namespace tenfold {
namespace {

/// Squares of numbers between 1 / `limit` and `limit` can be summed, and `factor` brings any larger
/// number back among them.
struct SafeRange {
  double limit;
  double factor;
  double least_positive;
};

constexpr SafeRange single_range{0x1p44, 0x1p-82, 0x1p-149};
constexpr SafeRange double_range{0x1p450, 0x1p-600, 0x1p-1074};

/// Rows whose squares would overflow or vanish are scaled by a power of two, which is exact.
struct ScaledRows {
  Tensor deviations;
  Tensor scale;
  Tensor mean_square;
  /// What normalises the scaled deviations.
  Tensor gain;
};

template <bool Centre>
ScaledRows scale_rows(const CompositeAttributes& attributes, const Tensor& x) {
  const DefaultFloatMode mode;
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
  if (Centre) y -= clip(row_mean(y, axes), lowest * scale, highest * scale);
  const Tensor mean_square = row_mean(square(y), axes);
  return {std::move(y), scale, mean_square,
          rsqrt(mean_square + where(is_huge, scaled_epsilon, scalar(epsilon, x.dtype())))};
}

template <bool Centre>
Tensor stable_norm(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  ScaledRows rows = scale_rows<Centre>(attributes, operands[0]);
  rows.deviations *= rows.gain;
  return std::move(rows.deviations);
}

/// 1 / sqrt(variance + epsilon). In a huge constant row, scaling has lost the epsilon.
template <bool Centre>
Tensor stable_gain(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  const ScaledRows rows = scale_rows<Centre>(attributes, operands[0]);
  return where(rows.mean_square == 0, rsqrt(scalar(attributes.parameter, operands[0].dtype())),
               rows.gain * rows.scale);
}

TensorType gain_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands) {
  TensorType type = operands[0];
  for (const int axis : attributes.axes) type.shape[axis] = 1;
  return type;
}

template <bool Centre>
Tensor norm_tangent(const CompositeUse& use, const Tensor& tangent);
template <bool Centre>
Tensor gain_tangent(const CompositeUse& use, const Tensor& tangent);

/// The Jacobian is symmetric.
template <bool Centre>
constexpr Composite norm_definition{.name = Centre ? "layer_norm" : "rms_norm",
                                    .infer = same_type,
                                    .decompose = stable_norm<Centre>,
                                    .rule = {.reads_operands = 0b1,
                                             .reads_result = true,
                                             .tangent = norm_tangent<Centre>,
                                             .cotangent = norm_tangent<Centre>}};

template <bool Centre>
constexpr Composite gain_definition{
    .name = Centre ? "layer_norm_gain" : "rms_norm_gain",
    .infer = gain_type,
    .decompose = stable_gain<Centre>,
    .rule = {.reads_operands = 0b1, .reads_result = true, .tangent = gain_tangent<Centre>}};

/// Another composite of the same rows and epsilon.
Tensor sibling(const Composite& definition, const CompositeUse& use) {
  return bind(Op::Composite,
              CompositeAttributes{&definition, use.attributes.axes, use.attributes.parameter},
              {use.operands[0]});
}

template <bool Centre>
Tensor norm_tangent(const CompositeUse& use, const Tensor& tangent) {
  const AxisList& axes = use.attributes.axes;
  const Tensor& y = use.result;
  Tensor across = tangent - chain_multiply(row_mean(chain_multiply(tangent, y), axes), y);
  if (Centre) across -= row_mean(tangent, axes);
  return chain_multiply(across, sibling(gain_definition<Centre>, use));
}

/// The gain's square could overflow where the derivative does not.
template <bool Centre>
Tensor gain_tangent(const CompositeUse& use, const Tensor& tangent) {
  const Tensor along =
      row_mean(chain_multiply(tangent, sibling(norm_definition<Centre>, use)), use.attributes.axes);
  return chain_multiply(chain_multiply(along, use.result), -use.result);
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

std::vector<const Composite*> normalization_composites() {
  return {&norm_definition<true>, &norm_definition<false>, &gain_definition<true>,
          &gain_definition<false>};
}

Tensor layer_norm(const Tensor& x, const NormalizeOptions& options) {
  return normalize(norm_definition<true>, x, options);
}

Tensor rms_norm(const Tensor& x, const NormalizeOptions& options) {
  return normalize(norm_definition<false>, x, options);
}

}  // namespace tenfold
