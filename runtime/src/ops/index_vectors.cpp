#include "runtime/src/ops/index_vectors.h"

#include "runtime/src/core/axes.h"
#include "runtime/src/primitives/devices.h"
#include "tenfold/manipulation.h"

namespace tenfold {

Shape without_ones(const Shape& shape) {
  Shape rest;
  for (const Dim extent : shape) {
    if (extent != 1) rest.push_back(extent);
  }
  return rest;
}

IndexVectors::IndexVectors(const Shape& shape) : component_shape_(joined(shape, {1})) {}

void IndexVectors::add_component(int array_axis, const Tensor& positions,
                                 const AxisList& batch_axes) {
  array_axes_.push_back(array_axis);
  components_.push_back(positions);
  component_axes_.push_back(batch_axes);
  if (!positions.device().is_cpu()) device_ = positions.device();
}

void IndexVectors::add_components(const Selection& selection, int first_batch_axis) {
  const Shape batch = without_ones(selection.batch);
  const AxisList axes =
      axis_range(first_batch_axis, first_batch_axis + static_cast<int>(batch.size()));
  for (const Tensor& positions : selection.positions) {
    if (!positions.device().is_cpu()) device_ = positions.device();
  }
  for (std::size_t i = 0; i < selection.positions.size(); ++i) {
    const Tensor positions = on_device(selection.positions[i], device_);
    add_component(selection.indexed_axes[i],
                  reshape(broadcast_to(positions, selection.batch), batch), axes);
  }
}

Tensor IndexVectors::indices() const {
  std::vector<Tensor> columns;
  columns.reserve(components_.size());
  for (std::size_t i = 0; i < components_.size(); ++i) {
    columns.push_back(
        broadcast_in_dim(on_device(components_[i], device_), component_shape_, component_axes_[i]));
  }
  return concat(columns, -1);
}

}  // namespace tenfold
