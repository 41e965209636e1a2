#include <utility>
#include <vector>

#include "einsum/src/program/program.h"
#include "einsum/src/program/run_in_slices.h"
#include "einsum/src/program/run_share.h"
#include "einsum/src/program/scaling.h"
#include "einsum/src/program/steps.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/widening.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"

namespace tenfold::contraction {
namespace {

/// Holds each intermediate from the step that makes it to the one that reads it.
class Nodes {
 public:
  Nodes(std::span<const Tensor> operands, DType dtype, Device device)
      : operands_(operands), dtype_(dtype), device_(device) {}

  Tensor take(const Read& read) {
    if (std::cmp_greater_equal(read.node, operands_.size()))
      return arrange(std::move(intermediate(read.node)), read);
    return arrange(prepare_operand(on_device(operands_[read.node], device_), read, dtype_), read);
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

  std::span<const Tensor> operands_;
  DType dtype_;
  Device device_;
  /// The latest is kept apart so that a pair allocates no list.
  std::vector<Tensor> earlier_;
  Tensor latest_;
  bool has_intermediates_ = false;
};

/// Selects, since a product with an identity would spread NaN off the diagonal.
Tensor embed_repeats(const Tensor& x, const std::vector<Repeat>& repeats, const Scalar& zero = 0) {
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
  return where(on_diagonal, x, scalar(zero, x.dtype()));
}

Device check_operands(const Program& program, std::span<const Tensor> operands) {
  const Device device = common_device("einsum", operands);
  for (const auto& [left, right] : program.assumptions.equal) {
    ensure(assume_equal("einsum", left, right), "planning refuses extents that cannot be equal");
  }
  for (const auto& [from, to] : program.assumptions.broadcast) {
    if (!assume_broadcasts("einsum", from, to))
      fail<ShapeError>("einsum: an extent of {} cannot be broadcast to {}", from, to);
  }
  return device;
}

Tensor run_whole(const Program& program, std::span<const Tensor> operands, DType dtype,
                 Device device) {
  Nodes nodes(operands, dtype, device);
  for (const Step& step : program.steps) {
    const Tensor lhs = nodes.take(step.lhs);
    const Tensor rhs = nodes.take(step.rhs);
    nodes.add(apply(step, lhs, rhs));
  }
  return nodes.take(program.result);
}

}  // namespace

DType result_dtype(std::span<const Tensor> operands) {
  Promotion promotion;
  for (const Tensor& x : operands) promotion.include(x);
  return promotion.dtype();
}

Tensor run(const Program& program, std::span<const Tensor> operands) {
  const DType dtype = result_dtype(operands);
  const Device device = check_operands(program, operands);
  if (program.zeros) return zeros(*program.zeros, dtype, device);
  // Halves are contracted in float32 all the way, and rounded once.
  const DType working = operands.size() > 1 || program.slices ? widened_float(dtype) : dtype;
  Tensor result = program.slices ? run_in_slices(program, operands, {working, device}).mantissa
                                 : run_whole(program, operands, working, device);
  if (working != dtype) result = astype(result, dtype);
  if (!program.repeats.empty()) result = embed_repeats(result, program.repeats);
  return result;
}

Dim slice_count(const Program& program) {
  return program.slices ? element_count(program.slices->extents) : Dim(1);
}

SliceRange share_of(const SliceRange& all, int rank, int ranks) {
  const auto start_of = [&](int each) {
    return all.count / ranks * each + minimum(all.count % ranks, each);
  };
  return {all.first + start_of(rank), start_of(rank + 1) - start_of(rank)};
}

Tensor run_share(const Program& program, std::span<const Tensor> operands,
                 const SliceRange& range) {
  const DType dtype = widened_float(result_dtype(operands));
  const Device device = check_operands(program, operands);
  if (program.zeros) return zeros(*program.zeros, dtype, device);
  if (range.count == 0) {
    // One slice of zeros takes no longer than the other ranks do.
    const Tensor never = scalar(false);
    std::vector<Tensor> blanks;
    blanks.reserve(operands.size());
    for (const Tensor& x : operands) blanks.push_back(where(never, x, scalar(false)));
    return astype(run_share(program, blanks, {0, 1}), dtype);
  }
  const Tensor result = program.slices ? run_some_slices(program, operands, dtype, device, range)
                                       : run_whole(program, operands, dtype, device);
  return program.repeats.empty() ? result : embed_repeats(result, program.repeats);
}

Tensor run_over(const Semiring& semiring, const Program& program,
                std::span<const Tensor> operands) {
  const DType dtype = result_dtype(operands);
  const Device device = check_operands(program, operands);
  if (program.zeros) return full(*program.zeros, semiring.zero, dtype, device);
  const Tensor result =
      run_in_slices(program, operands, {.dtype = dtype, .device = device, .semiring = &semiring})
          .mantissa;
  return program.repeats.empty() ? result : embed_repeats(result, program.repeats, semiring.zero);
}

ScaledTensor run_scaled(const Program& program, std::span<const Tensor> operands) {
  const DType dtype = inexact_dtype(result_dtype(operands));
  const Device device = check_operands(program, operands);
  if (program.zeros) return {zeros(*program.zeros, dtype, device), zeros({}, int64, device)};
  ScaledTensor result =
      normalised(run_in_slices(program, operands, {widened_float(dtype), device, true}));
  result = {astype(result.mantissa, dtype), astype(result.exponent, int64)};
  if (!program.repeats.empty()) result.mantissa = embed_repeats(result.mantissa, program.repeats);
  return result;
}

}  // namespace tenfold::contraction
