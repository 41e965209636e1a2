#include "runtime/src/outputs/task.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold::outputs {
namespace {

/// An axis of one element may go anywhere, so it goes outermost.
std::int64_t step_along(const Tensor& x, int axis) {
  if (x.shape()[axis] == 1) return std::numeric_limits<std::int64_t>::max();
  return std::abs(x.strides()[axis]);
}

AxisList sorted_by_step(const Tensor& x, AxisList axes) {
  std::ranges::sort(axes, {}, [&](int axis) { return std::pair(-step_along(x, axis), axis); });
  return axes;
}

/// `list[position - first]` for each of `positions`.
AxisList picked(const AxisList& list, const AxisList& positions, int first = 0) {
  AxisList result;
  for (const int position : positions) result.push_back(list[position - first]);
  return result;
}

Tensor with_rank(const Tensor& x, int rank) {
  const auto missing = static_cast<std::size_t>(rank - x.ndim());
  return make_view(x, joined(Shape::filled(missing, 1), x.shape()),
                   {0, joined(Strides::filled(missing, 0), x.strides())});
}

void reorder_elementwise(Task& task) {
  const AxisList order = memory_order(task.target);
  for (Tensor& x : task.operands) {
    // One of rank 0 may lie on another device, which only that rank allows.
    if (x.ndim() > 0) x = permuted(with_rank(x, task.target.ndim()), order);
  }
  task.target = permuted(task.target, order);
}

void reorder_reduction(Task& task) {
  const AxisList order = memory_order(task.target);
  Tensor& x = task.operands[0];
  const AxisList kept = other_axes(std::get<AxesAttributes>(task.attributes).axes, x.ndim());
  AxisList axes = axis_range(0, x.ndim());
  for (std::size_t i = 0; i < kept.size(); ++i) axes[kept[i]] = kept[order[i]];
  x = permuted(x, axes);
  task.target = permuted(task.target, order);
}

/// Gives each operand its batch axes, its free axes and then its contracted ones. The operands
/// change places if the target's shortest steps belong to the left one, as cᵀ = bᵀ aᵀ.
void reorder_contraction(Task& task) {
  auto& [dimensions, conjugate_lhs, conjugate_rhs] = std::get<DotAttributes>(task.attributes);
  const auto batches = static_cast<int>(dimensions.lhs_batch.size());
  const AxisList batch_order = sorted_by_step(task.target, axis_range(0, batches));
  int first = batches;
  const auto reorder = [&](Tensor& x, AxisList& batch, AxisList& contracting) {
    const AxisList free = other_axes(joined(batch, contracting), x.ndim());
    const auto count = static_cast<int>(free.size());
    AxisList order = sorted_by_step(task.target, axis_range(first, first + count));
    x = permuted(
        x, joined(joined(picked(batch, batch_order), picked(free, order, first)), contracting));
    batch = axis_range(0, batches);
    contracting = axis_range(batches + count, x.ndim());
    first += count;
    return order;
  };
  AxisList rows = reorder(task.operands[0], dimensions.lhs_batch, dimensions.lhs_contracting);
  AxisList columns = reorder(task.operands[1], dimensions.rhs_batch, dimensions.rhs_contracting);
  if (!rows.empty() && !columns.empty() &&
      step_along(task.target, rows.back()) < step_along(task.target, columns.back())) {
    std::swap(rows, columns);
    std::swap(task.operands[0], task.operands[1]);
    std::swap(dimensions.lhs_contracting, dimensions.rhs_contracting);
    std::swap(conjugate_lhs, conjugate_rhs);
  }
  task.target = permuted(task.target, joined(joined(batch_order, rows), columns));
}

}  // namespace

AxisList memory_order(const Tensor& x) { return sorted_by_step(x, axis_range(0, x.ndim())); }

Tensor permuted(const Tensor& x, const AxisList& axes) {
  if (std::ranges::is_sorted(axes)) return x;
  Layout layout;
  for (const int axis : axes) layout.strides.push_back(x.strides()[axis]);
  return make_view(x, extents_of(x.shape(), axes), std::move(layout));
}

void follow_memory(Task& task) {
  if (task.target.is_contiguous()) return;
  if (class_of(task.op) == OpClass::Elementwise) reorder_elementwise(task);
  if (class_of(task.op) == OpClass::Reduction) reorder_reduction(task);
  if (class_of(task.op) == OpClass::Contraction) reorder_contraction(task);
}

}  // namespace tenfold::outputs
