#include <utility>

#include "einsum/src/program/program.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"

namespace tenfold::contraction {
namespace {

Tensor sum_keeping_dtype(const Tensor& x, const AxisList& axes) {
  return x.dtype() == bool_ ? any(x, axes) : sum(x, axes, {.dtype = x.dtype()});
}

/// Holds each intermediate from the step that makes it to the one that reads it.
class Nodes {
 public:
  Nodes(std::span<const Tensor> operands, DType dtype, Device device)
      : operands_(operands), dtype_(dtype), device_(device) {}

  Tensor take(const Read& read) {
    Tensor x = std::cmp_less(read.node, operands_.size()) ? prepare_operand(read)
                                                          : std::move(intermediate(read.node));
    if (!read.permutation.empty()) x = permute_dims(x, read.permutation);
    if (!read.expanded.empty()) x = expand_dims(x, read.expanded);
    return x;
  }

  void add(Tensor x) {
    if (std::exchange(has_intermediates_, true)) earlier_.push_back(std::move(latest_));
    latest_ = std::move(x);
  }

 private:
  Tensor& intermediate(Node node) {
    const std::size_t step = node - operands_.size();
    return step < earlier_.size() ? earlier_[step] : latest_;
  }

  Tensor prepare_operand(const Read& read) const {
    Tensor x = on_device(operands_[read.node], device_);
    if (!read.squeezed.empty()) x = squeeze(x, read.squeezed);
    if (!read.diagonal.empty()) x = bind(Op::Diagonal, AxesAttributes{read.diagonal}, {x});
    if (x.dtype() != dtype_ || x.is_weak()) x = astype(x, dtype_);
    if (!read.summed.empty()) x = sum_keeping_dtype(x, read.summed);
    return x;
  }

  std::span<const Tensor> operands_;
  DType dtype_;
  Device device_;
  /// The latest is kept apart so that a pair allocates no list.
  std::vector<Tensor> earlier_;
  Tensor latest_;
  bool has_intermediates_ = false;
};

/// Selects, since a product with an identity would spread NaN off the diagonal.
Tensor embed_repeats(const Tensor& x, const std::vector<Repeat>& repeats) {
  const auto index_along = [&](int axis, Dim extent) {
    Shape shape = Shape::filled(x.shape().size(), 1);
    shape[axis] = extent;
    return iota(shape, axis, int64, x.device());
  };
  Tensor on_diagonal;
  for (const auto [first, again] : repeats) {
    const Dim extent = x.shape()[first];
    const Tensor agree = equal(index_along(first, extent), index_along(again, extent));
    on_diagonal = on_diagonal.defined() ? logical_and(on_diagonal, agree) : agree;
  }
  return where(on_diagonal, x, zeros({}, x.dtype()));
}

}  // namespace

Tensor run(const Program& program, std::span<const Tensor> operands) {
  Promotion promotion;
  for (const Tensor& x : operands) promotion.include(x);
  const DType dtype = promotion.dtype();
  const Device device = common_device("einsum", operands);
  for (const auto& [left, right] : program.equalities) {
    ensure(assume_equal("einsum", left, right), "planning refuses extents that cannot be equal");
  }
  if (program.zeros) return zeros(*program.zeros, dtype, device);
  Nodes nodes(operands, dtype, device);
  for (const Step& step : program.steps) {
    const Tensor lhs = nodes.take(step.lhs);
    const Tensor rhs = nodes.take(step.rhs);
    nodes.add(step.dot ? dot_general(lhs, rhs, *step.dot) : multiply(lhs, rhs));
  }
  Tensor result = nodes.take(program.result);
  if (!program.repeats.empty()) result = embed_repeats(result, program.repeats);
  return result;
}

}  // namespace tenfold::contraction
