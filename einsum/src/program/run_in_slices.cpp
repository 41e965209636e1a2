#include "einsum/src/program/run_in_slices.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "einsum/src/program/scaling.h"
#include "einsum/src/program/steps.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "tenfold/checkpoint.h"
#include "tenfold/control_flow.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace tenfold::contraction {
namespace {

/// The nodes that have been made and not yet read.
class Progress {
 public:
  Progress(const Program& program, std::span<const Tensor> operands, const Numbers& numbers)
      : program_(program), numbers_(numbers), nodes_(operands.size() + program.steps.size()) {
    for (const Tensor& x : operands) operands_.push_back(on_device(x, numbers.device));
  }

  /// Does all that no slice changes, up to the reading of what every slice needs.
  void run_shared_steps() {
    std::size_t node = operands_.size();
    for (const Step& step : program_.steps) {
      if (!varies(node)) run(step, node);
      for (const Read* const part : {&step.lhs, &step.rhs}) {
        if (varies(node) && !varies(part->node)) prepare(*part);
      }
      ++node;
    }
  }

  /// `values` has one for each sliced label.
  void run_slice(std::vector<Tensor> values) {
    values_ = std::move(values);
    for (std::size_t i = 0; i < program_.steps.size(); ++i) {
      if (varies(operands_.size() + i)) run(program_.steps[i], operands_.size() + i);
    }
  }

  ScaledTensor result() { return take(program_.result); }

 private:
  bool varies(std::size_t node) const { return program_.slices && program_.slices->varies[node]; }

  Tensor cut(Node node) const {
    const Tensor& x = operands_[node];
    if (!varies(node)) return x;
    std::vector<OwnedOperand> starts(x.ndim(), 0);
    Shape sizes = x.shape();
    AxisList axes;
    for (const auto [axis, label] : program_.slices->cuts[node]) {
      starts[axis] = values_[label];
      // A symbol may be 0, and then no slice runs.
      sizes[axis] = minimum(sizes[axis], 1);
      axes.push_back(axis);
    }
    return with_static_ones(dynamic_slice(x, starts, sizes), axes);
  }

  void prepare(const Read& read) {
    ScaledTensor& x = nodes_[read.node];
    if (x.mantissa.defined()) return;
    x.mantissa = cut(read.node);
    if (numbers_.have_exponents) {
      // Elements off a diagonal are not read, and must not set the scale.
      const Read without_sum = {.squeezed = read.squeezed, .diagonal = read.diagonal};
      x = normalised({prepare_operand(x.mantissa, without_sum, numbers_.dtype),
                      zeros({}, float64, numbers_.device)});
    }
    x.mantissa =
        prepare_operand(x.mantissa, numbers_.have_exponents ? Read{.summed = read.summed} : read,
                        numbers_.dtype, numbers_.semiring);
  }

  ScaledTensor take(const Read& read) {
    prepare(read);
    ScaledTensor x = std::exchange(nodes_[read.node], {});
    return {arrange(std::move(x.mantissa), read), std::move(x.exponent)};
  }

  void run(const Step& step, std::size_t node) {
    const ScaledTensor lhs = take(step.lhs);
    const ScaledTensor rhs = take(step.rhs);
    nodes_[node] = normalised({apply(step, lhs.mantissa, rhs.mantissa, numbers_.semiring),
                               numbers_.have_exponents ? lhs.exponent + rhs.exponent : Tensor()});
  }

  const Program& program_;
  Numbers numbers_;
  std::vector<Tensor> operands_;
  std::vector<ScaledTensor> nodes_;
  std::vector<Tensor> values_;
};

/// Loops take trees of tensors, of which none may be missing.
std::vector<Tensor> as_leaves(const ScaledTensor& x) {
  return x.exponent.defined() ? std::vector{x.mantissa, x.exponent} : std::vector{x.mantissa};
}

ScaledTensor from_leaves(const std::vector<Tensor>& leaves) {
  return {leaves[0], leaves.size() > 1 ? leaves[1] : Tensor()};
}

void append_digits(std::vector<Tensor>& digits, Tensor number, const Shape& extents) {
  const std::size_t first = digits.size();
  digits.resize(first + extents.size());
  for (std::size_t i = extents.size(); i-- > 0;) {
    digits[first + i] = i == 0 ? number : remainder(number, extents[i]);
    if (i > 0) number = floor_divide(number, extents[i]);
  }
}

/// Takes the first axis of a stack of slices apart, and moves its parts to the axes of extent 1
/// that the slices have in their places.
Tensor unstacked(const Tensor& stack, const Shape& extents, const AxisList& result_axes) {
  Shape split = extents;
  Shape shape(stack.shape().begin() + 1, stack.shape().end());
  AxisList order;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto place = std::ranges::find(result_axes, axis) - result_axes.begin();
    const bool is_sliced = place < std::ssize(result_axes);
    order.push_back(static_cast<int>(is_sliced ? place : std::ssize(split)));
    if (!is_sliced) split.push_back(shape[axis]);
  }
  return permute_dims(reshape(stack, split), order);
}

}  // namespace

ScaledTensor run_in_slices(const Program& program, std::span<const Tensor> operands,
                           const Numbers& numbers) {
  Progress shared(program, operands, numbers);
  shared.run_shared_steps();
  if (!program.slices) return shared.result();

  const Slices& slices = *program.slices;
  const auto first_summed = slices.extents.begin() + std::ssize(slices.result_axes);
  const Shape kept(slices.extents.begin(), first_summed);
  const Shape summed(first_summed, slices.extents.end());
  const auto slice = checkpoint([&](const Tensor& part, const Tensor& term) {
    std::vector<Tensor> values;
    append_digits(values, part, kept);
    append_digits(values, term, summed);
    Progress progress = shared;
    progress.run_slice(std::move(values));
    return as_leaves(progress.result());
  });
  const Tensor zero = zeros({}, int64, numbers.device);
  const auto sum_for = [&](const Tensor& part) {
    if (summed.empty()) return slice(part, zero);
    const auto add_next = [&](const Tensor& term, const std::vector<Tensor>& total) {
      if (numbers.semiring != nullptr)
        return std::vector{numbers.semiring->add(total[0], slice(part, term)[0])};
      return as_leaves(sum_of(from_leaves(total), from_leaves(slice(part, term))));
    };
    const ScaledTensor nothing = {
        full(slices.result_shape, numbers.semiring != nullptr ? numbers.semiring->zero : Scalar(0),
             numbers.dtype, numbers.device),
        numbers.have_exponents ? astype(zero, float64) : Tensor()};
    return fori_loop(0, element_count(summed), add_next, as_leaves(nothing));
  };
  if (kept.empty()) return from_leaves(sum_for(zero));

  const auto step = [&](const Tensor& part, std::nullopt_t /*none*/) {
    return std::pair(part + 1, sum_for(part));
  };
  ScaledTensor result = with_one_exponent(
      from_leaves(scan(step, zero, std::nullopt, {.length = element_count(kept)}).second));
  result.mantissa = unstacked(result.mantissa, kept, slices.result_axes);
  return result;
}

Tensor run_some_slices(const Program& program, std::span<const Tensor> operands, DType dtype,
                       Device device, const SliceRange& range) {
  Progress shared(program, operands, {dtype, device});
  shared.run_shared_steps();

  const Slices& slices = *program.slices;
  const auto first_summed = slices.extents.begin() + std::ssize(slices.result_axes);
  const Shape kept(slices.extents.begin(), first_summed);
  const Dim terms = element_count(Shape(first_summed, slices.extents.end()));
  const auto slice = checkpoint([&](const Tensor& number) {
    std::vector<Tensor> values;
    append_digits(values, number, slices.extents);
    Progress progress = shared;
    progress.run_slice(std::move(values));
    return progress.result().mantissa;
  });
  const auto add_next = [&](const Tensor& step, const Tensor& total) {
    const Tensor number = step + range.first;
    if (kept.empty()) return total + slice(number);
    return total.at(floor_divide(number, terms)).add(slice(number));
  };
  Shape shape = slices.result_shape;
  if (!kept.empty()) shape.insert(shape.begin(), element_count(kept));
  const Tensor total = fori_loop(0, range.count, add_next, zeros(shape, dtype, device));
  return kept.empty() ? total : unstacked(total, kept, slices.result_axes);
}

}  // namespace tenfold::contraction
