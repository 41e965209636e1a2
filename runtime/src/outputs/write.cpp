#include "runtime/src/outputs/write.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/cpu/contraction/scaled.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/gpu/scaled_products.h"
#include "runtime/src/outputs/overlap.h"
#include "runtime/src/outputs/pieces.h"
#include "runtime/src/outputs/task.h"
#include "runtime/src/primitives/evaluate_into.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/view_rules.h"
#include "runtime/src/profiler/activities.h"
#include "runtime/src/profiler/span.h"

namespace tenfold::outputs {
namespace {

ArrayRef memory_of(const Tensor& x) { return array_of(x, "compute_into"); }

bool may_share(const Tensor& a, const Tensor& b) {
  return a.device() == b.device() && may_overlap(memory_of(a), memory_of(b));
}

/// Where the first step must put its result for the views after it to land on `target`.
std::optional<Tensor> before_views(Tensor target, const std::vector<Step>& steps) {
  for (std::size_t i = steps.size() - 1; i > 0; --i) {
    if (steps[i].op == Op::Permute) {
      const AxisList& axes = std::get<AxesAttributes>(steps[i].attributes).axes;
      AxisList inverse = axes;
      for (int axis = 0; axis < std::ssize(axes); ++axis) inverse[axes[axis]] = axis;
      target = permuted(target, inverse);
      continue;
    }
    const Shape& shape = steps[i - 1].type.shape;
    std::optional<Layout> layout =
        view_layout(Op::Reshape, NoAttributes{}, target.shape(), {0, target.strides()}, shape);
    if (!layout) return std::nullopt;
    target = make_view(target, shape, std::move(*layout));
  }
  return target;
}

/// What a target that overlaps operands still allows.
enum class Allows : std::uint8_t { Anything, Pieces, Nothing };

Allows allowed_by_overlap(const Step& step, const Tensors& operands, const Tensor& target) {
  Allows allows = Allows::Anything;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!may_share(operands[i], target)) continue;
    if (!is_same_array(memory_of(operands[i]), memory_of(target)) || is_custom(target.device())) {
      return Allows::Nothing;
    }
    if (class_of(step.op) == OpClass::Elementwise) {
      if (i > 0) allows = Allows::Pieces;
    } else if (step.op != Op::Scatter || i > 0) {
      return Allows::Nothing;
    }
  }
  return allows;
}

/// Lets the matrix products take the target's strides and the scales, where they can.
ScaledProduct multiply_into(const Task& task, const Scales& scales) {
  const std::complex<double> alpha = scales.alpha().inexact();
  const std::complex<double> beta = scales.beta().inexact();
  // Given an alpha of 0, a BLAS does not read the operands, and so loses their NaNs.
  if (alpha == 0.0) return ScaledProduct::BestWhole;
  const ArrayRef lhs = memory_of(task.operands[0]);
  const ArrayRef rhs = memory_of(task.operands[1]);
  const ArrayRef target = memory_of(task.target);
  const Device device = task.target.device();
  if (!device.is_cpu() && (lhs.rank() == 0 || rhs.rank() == 0)) return ScaledProduct::BestInPieces;
  const Span span(
      [&] { return activity_of(task.op, task.attributes, task.operands, task.target); });
  const ScaledProduct outcome =
      device.is_cpu()
          ? cpu_kernels::contract_scaled(std::get<DotAttributes>(task.attributes), lhs, rhs, target,
                                         {alpha, beta})
          : gpu::contract_scaled(device, task.attributes, lhs, rhs, target, {alpha, beta});
  if (outcome != ScaledProduct::Written) discard_innermost_span();
  return outcome;
}

/// False, with nothing written, if the result has to be stored somewhere else first.
bool write_last_op(const Deferred& result, const Tensor& output, const Scales& scales) {
  const Step& step = result.steps[0];
  const std::optional<Tensor> target = before_views(output, result.steps);
  if (!target) return false;
  const Allows allows = allowed_by_overlap(step, result.operands, *target);
  if (allows == Allows::Nothing) return false;
  const bool kernel_suffices = allows == Allows::Anything && scales.is_plain();
  if (kernel_suffices && target->is_contiguous()) {
    evaluate_into(step.op, step.attributes, result.operands, *target);
    return true;
  }
  if (!has_pieces(step.op) || is_custom(output.device())) return false;

  Task task{step.op, step.attributes, result.operands, *target};
  follow_memory(task);
  if (kernel_suffices && task.target.is_contiguous()) {
    evaluate_into(task.op, task.attributes, task.operands, task.target);
    return true;
  }
  const ScaledProduct outcome =
      task.op == Op::DotGeneral ? multiply_into(task, scales) : ScaledProduct::BestInPieces;
  if (outcome == ScaledProduct::BestInPieces) write_in_pieces(task, scales);
  return outcome != ScaledProduct::BestWhole;
}

/// A constant need not be stored more than once.
Tensor compact_value_of(const Deferred& result) {
  if (result.steps.empty() || result.steps[0].op != Op::Full) return value_of(result);
  const TensorType& type = result.type();
  const TensorType one{type.dtype, {}, type.device};
  const Scalar& value = std::get<FullAttributes>(result.steps[0].attributes).value;
  return make_view(evaluate(Op::Full, FullAttributes{one, value}, {}, one), type.shape,
                   {0, Strides::filled(type.shape.size(), 0)});
}

}  // namespace

void write(const Deferred& result, const Tensor& target, const Scales& scales) {
  if (target.size() == 0) return;
  const DefaultFloatMode mode;
  if (!result.steps.empty() && write_last_op(result, target, scales)) return;
  Tensor value = compact_value_of(result);
  if (may_share(value, target)) {
    if (scales.is_plain() && is_same_array(memory_of(value), memory_of(target))) return;
    value = copy_of(detached(value));
  }
  if (!scales.is_plain()) return write_in_pieces(value, target, scales);
  copy_array(target.device(), memory_of(value), memory_of(target));
}

}  // namespace tenfold::outputs
