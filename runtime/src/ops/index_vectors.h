#pragma once

#include <vector>

#include "runtime/src/ops/selection.h"

namespace tenfold {

/// `shape` without its extents of 1. A batch in this form leaves room for the axis of the index
/// vectors, even at the greatest rank.
Shape without_ones(const Shape& shape);

/// The indices for Gather or Scatter over the batch `shape`. Each component has its axes at the
/// given axes of the batch.
class IndexVectors {
 public:
  explicit IndexVectors(const Shape& shape);

  void add_component(int array_axis, const Tensor& positions, const AxisList& batch_axes);
  /// Adds the tensors of a selection, whose batch, without its ones, starts at `first_batch_axis`.
  void add_components(const Selection& selection, int first_batch_axis);

  /// The axis of the array that each component indexes.
  const AxisList& array_axes() const { return array_axes_; }
  /// They are on the CPU if every component is.
  Tensor indices() const;

 private:
  Shape component_shape_;
  AxisList array_axes_;
  std::vector<Tensor> components_;
  std::vector<AxisList> component_axes_;
  Device device_;
};

}  // namespace tenfold
