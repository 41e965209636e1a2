#include <algorithm>
#include <utility>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/index_vectors.h"
#include "runtime/src/ops/leaf_updates.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/ops/selection.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"

namespace tenfold {
namespace {

/// A lone mask can be applied by `where`, which a traced one needs, and which is the faster way to
/// write one number.
MaskUse choose_mask_use(std::span<const Index> index, const Operand& value) {
  const Tensor* only = nullptr;
  for (const Index& item : index) {
    const auto* const tensor = std::get_if<Tensor>(&item.item());
    if (tensor == nullptr) continue;
    if (only != nullptr || tensor->dtype() != bool_) return MaskUse::FindPositions;
    only = tensor;
  }
  const bool keep = only != nullptr && (only->is_traced() || shape_of_operand(value).empty());
  return keep ? MaskUse::Keep : MaskUse::FindPositions;
}

/// As in NumPy, the value may have more axes than the selection, if they lead and have extent 1.
Tensor spread_value(std::string_view op, const Tensor& value, const Selection& selection) {
  Shape shape = value.shape();
  while (shape.size() > selection.shape.size() && shape.front() == 1) shape.erase(shape.begin());
  check_broadcasts_to(selection.mask ? "update under a traced mask, whose axis counts as 1" : op,
                      shape, selection.shape);
  return broadcast_to(reshape(value, shape), selection.shape);
}

/// The whole region, with `values` applied where the mask is true.
Tensor blend(const Tensor& x, const Selection& selection, const Tensor& values, ScatterMode mode) {
  const Tensor region = slice_region(x, selection.region);
  Shape shape = region.shape();
  for (const int axis : selection.masked_axes) shape[axis] = 1;
  const Tensor aligned = reshape(values, shape);
  return where(broadcast_in_dim(on_device(*selection.mask, values.device()), region.shape(),
                                selection.masked_axes),
               mode == ScatterMode::Set ? aligned : add(region, aligned), region);
}

/// A block at a known place needs only one constant index vector.
void scatter_block(Tensor& x, const SliceAttributes& region, const Tensor& values,
                   ScatterMode mode) {
  Strides starts;
  for (const Dim start : region.starts) starts.push_back(start.value());
  const AxisList axes = axis_range(0, x.ndim());
  const ScatterDimensions dimensions{
      .update_window_dims = axes, .scatter_dims_to_operand_dims = axes, .index_vector_dim = 0};
  rebind(x, Op::Scatter, ScatterAttributes{dimensions, mode},
         {x, tensor(starts), reshape(values, region.shape)});
}

/// Slices of step 1 become the window of the Scatter. Any other slice is one more axis of indices.
void scatter_selection(Tensor& x, const Selection& selection, const Tensor& values,
                       ScatterMode mode) {
  const SliceAttributes& region = selection.region;
  const Shape batch = without_ones(selection.batch);
  ScatterDimensions dimensions;
  Shape update_shape;
  Shape index_shape;
  AxisList window_axes;
  AxisList index_axis_of = AxisList::filled(x.ndim(), -1);
  int first_batch_axis = 0;
  for (int i = 0; i <= std::ssize(selection.sliced_axes); ++i) {
    if (i == selection.batch_at) {
      first_batch_axis = static_cast<int>(index_shape.size());
      update_shape.append(batch.begin(), batch.end());
      index_shape.append(batch.begin(), batch.end());
    }
    if (i == std::ssize(selection.sliced_axes)) break;
    const int axis = selection.sliced_axes[i];
    if (region.steps[axis] == 1) {
      dimensions.update_window_dims.push_back(static_cast<int>(update_shape.size()));
      window_axes.push_back(axis);
    } else {
      index_axis_of[axis] = static_cast<int>(index_shape.size());
      index_shape.push_back(region.shape[axis]);
    }
    update_shape.push_back(region.shape[axis]);
  }

  IndexVectors vectors(index_shape);
  vectors.add_components(selection, first_batch_axis);
  for (const int axis : other_axes(selection.indexed_axes, x.ndim())) {
    const bool is_strided = index_axis_of[axis] >= 0;
    // A start of 0 needs no component, but there must be one.
    if (!is_strided && region.starts[axis] == 0 && !vectors.array_axes().empty()) continue;
    const Tensor start = size_as_tensor(maximum(region.starts[axis], 0), int64);
    if (is_strided) {
      const Tensor counts = iota({region.shape[axis]}, 0, int64, values.device());
      vectors.add_component(axis, start + (counts * region.steps[axis]), {index_axis_of[axis]});
    } else {
      vectors.add_component(axis, start, {});
    }
  }
  dimensions.inserted_window_dims = other_axes(window_axes, x.ndim());
  dimensions.scatter_dims_to_operand_dims = vectors.array_axes();
  dimensions.index_vector_dim = static_cast<int>(index_shape.size());
  rebind(x, Op::Scatter, ScatterAttributes{dimensions, mode},
         {x, vectors.indices(), reshape(values, update_shape)});
}

void update(std::string_view op, Tensor& x, std::span<const Index> index, const Operand& value,
            ScatterMode mode) {
  if (mode == ScatterMode::Add) check_updatable(op, x.dtype(), dtype_of_operand(value));
  const Device device = indexing_device(op, x, index, value);
  const Selection selection = select(op, x.shape(), index, choose_mask_use(index, value));
  Tensor values = spread_value(op, on_device(*Converted(op, value, x.dtype()), device), selection);
  if (is_empty(selection.shape) || is_empty(x.shape())) {
    x = on_device(as_result(x), device);
    return;
  }
  if (selection.mask) {
    values = blend(x, selection, values, mode);
    mode = ScatterMode::Set;
  }
  const SliceAttributes& region = selection.region;
  if (!selection.positions.empty() || !has_unit_steps(region) || !is_static(region.starts)) {
    scatter_selection(x, selection, values, mode);
  } else if (!is_whole(region, x.shape())) {
    scatter_block(x, region, values, mode);
  } else {
    values = reshape(values, x.shape());
    x = mode == ScatterMode::Add ? add(x, values) : as_result(contiguous(values));
  }
}

}  // namespace

Tensor IndexedUpdate::set(const Operand& value) && {
  update("at.set", array_, index_, value, ScatterMode::Set);
  return std::move(array_);
}

Tensor IndexedUpdate::add(const Operand& value) && {
  update("at.add", array_, index_, value, ScatterMode::Add);
  return std::move(array_);
}

IndexedUpdate Tensor::at(std::span<const Index> index) const& { return {*this, index}; }
IndexedUpdate Tensor::at(const Index& index) const& { return {*this, {&index, 1}}; }
IndexedUpdate Tensor::at(std::initializer_list<Index> index) const& { return {*this, index}; }

IndexedUpdate Tensor::at(std::span<const Index> index) && { return {std::move(*this), index}; }
IndexedUpdate Tensor::at(const Index& index) && { return {std::move(*this), {&index, 1}}; }

IndexedUpdate Tensor::at(std::initializer_list<Index> index) && {
  return {std::move(*this), index};
}

void Tensor::assign(std::span<const Index> index, const Operand& value) & {
  const auto change = [&] { update("assign", *this, index, value, ScatterMode::Set); };
  if (is_leaf(*this)) return update_leaf("assign", *this, change);
  change();
}

void Tensor::assign(const Index& index, const Operand& value) & {
  assign(std::span(&index, 1), value);
}

void Tensor::assign(std::initializer_list<Index> index, const Operand& value) & {
  assign(std::span(index.begin(), index.size()), value);
}

}  // namespace tenfold
