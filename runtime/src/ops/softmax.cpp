#include <limits>

#include "runtime/src/core/axes.h"
#include "runtime/src/ops/chain_rule.h"
#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/rows.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/composites.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

// logsumexp and the softmax family, with their derivatives.

namespace tenfold {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

TensorType reduced_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands) {
  const TensorType& x = operands[0];
  return {x.dtype, extents_of(x.shape, other_axes(attributes.axes, x.rank())), x.device};
}

Tensor stable_softmax(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  Tensor weights = exp(operands[0] - row_max(operands[0], attributes.axes));
  weights /= row_sum(weights, attributes.axes);
  return weights;
}

Tensor stable_log_softmax(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  Tensor shifted = operands[0] - row_max(operands[0], attributes.axes);
  shifted -= log(row_sum(exp(shifted), attributes.axes));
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

/// Marks a weight so near 1 that 1 less it may cancel. A row has at most one.
Tensor is_dominant(const Tensor& weights) { return weights > 0.75; }

/// A tangent less its weighted mean. Moving the dominant element's tangent to 0 first changes
/// nothing but the rounding. A masked element has weight 0, so its tangent may be NaN.
Tensor centred(const Tensor& tangent, const Tensor& weights, const AxisList& axes) {
  Tensor shifted = tangent - row_sum(where(is_dominant(weights), tangent, 0), axes);
  shifted -= row_sum(chain_multiply(shifted, weights), axes);
  return shifted;
}

Tensor softmax_tangent(const CompositeUse& use, const Tensor& tangent) {
  return chain_multiply(centred(tangent, use.result, use.attributes.axes), use.result);
}

Tensor log_softmax_tangent(const CompositeUse& use, const Tensor& tangent) {
  return centred(tangent, exp(use.result), use.attributes.axes);
}

/// A row of the result sums to 0, which gives the dominant element with no cancellation.
Tensor log_softmax_cotangent(const CompositeUse& use, const Tensor& cotangent) {
  const AxisList& axes = use.attributes.axes;
  const Tensor weights = exp(use.result);
  const Tensor dominant = is_dominant(weights);
  const Tensor plain = cotangent - chain_multiply(row_sum(cotangent, axes), weights);
  return where(dominant, -row_sum(where(dominant, 0, plain), axes), plain);
}

Tensor masked_log_softmax_tangent(const CompositeUse& use, const Tensor& tangent) {
  return where(use.operands[1], log_softmax_tangent(use, tangent), 0);
}

Tensor masked_log_softmax_cotangent(const CompositeUse& use, const Tensor& cotangent) {
  return log_softmax_cotangent(use, where(use.operands[1], cotangent, 0));
}

/// The Jacobian is symmetric.
constexpr CompositeRule softmax_rule{
    .reads_result = true, .tangent = softmax_tangent, .cotangent = softmax_tangent};

/// Unshifted, a row whose greatest element is infinite comes out of logsumexp as that element.
Tensor finite_shift(const Tensor& top) { return where(isfinite(top), top, 0); }

Tensor stable_logsumexp(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  const Tensor& x = operands[0];
  const Tensor shift = finite_shift(row_max(x, attributes.axes));
  return squeeze(log(row_sum(exp(x - shift), attributes.axes)) + shift, attributes.axes);
}

/// The softmax, but where the greatest elements are infinite they share the weight, as in `max`.
/// Compiled code gets its exponentials from the logsumexp.
Tensor stable_logsumexp_weights(const CompositeAttributes& attributes,
                                const Refs<Tensor>& operands) {
  const Tensor& x = operands[0];
  const Tensor top = row_max(x, attributes.axes);
  Tensor weights = where(isfinite(top), exp(x - finite_shift(top)), x == top);
  weights *= reciprocal(row_sum(weights, attributes.axes));
  return weights;
}

constexpr Composite logsumexp_weights_definition{.name = "logsumexp_weights",
                                                 .infer = same_type,
                                                 .decompose = stable_logsumexp_weights,
                                                 .rule = softmax_rule};

/// exp(x - logsumexp(x)) would magnify the rounding error of a large result.
Tensor logsumexp_weights(const CompositeUse& use) {
  return bind(Op::Composite,
              CompositeAttributes{&logsumexp_weights_definition, use.attributes.axes},
              {use.operands[0]});
}

Tensor logsumexp_tangent(const CompositeUse& use, const Tensor& tangent) {
  return sum(chain_multiply(tangent, logsumexp_weights(use)), use.attributes.axes);
}

Tensor logsumexp_cotangent(const CompositeUse& use, const Tensor& cotangent) {
  return chain_multiply(expand_dims(cotangent, use.attributes.axes), logsumexp_weights(use));
}

constexpr Composite logsumexp_definition{
    .name = "logsumexp",
    .infer = reduced_type,
    .decompose = stable_logsumexp,
    .rule = {
        .reads_operands = 0b1, .tangent = logsumexp_tangent, .cotangent = logsumexp_cotangent}};
constexpr Composite softmax_definition{
    .name = "softmax", .infer = same_type, .decompose = stable_softmax, .rule = softmax_rule};
constexpr Composite masked_softmax_definition{.name = "masked_softmax",
                                              .infer = same_type,
                                              .decompose = stable_masked_softmax,
                                              .rule = softmax_rule};
constexpr Composite log_softmax_definition{
    .name = "log_softmax",
    .infer = same_type,
    .decompose = stable_log_softmax,
    .rule = {
        .reads_result = true, .tangent = log_softmax_tangent, .cotangent = log_softmax_cotangent}};
constexpr Composite masked_log_softmax_definition{
    .name = "masked_log_softmax",
    .infer = same_type,
    .decompose = stable_masked_log_softmax,
    .rule = {.reads_operands = 0b10,
             .reads_result = true,
             .tangent = masked_log_softmax_tangent,
             .cotangent = masked_log_softmax_cotangent}};

}  // namespace

std::vector<const Composite*> softmax_composites() {
  return {&logsumexp_weights_definition, &logsumexp_definition,   &softmax_definition,
          &masked_softmax_definition,    &log_softmax_definition, &masked_log_softmax_definition};
}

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

}  // namespace tenfold
