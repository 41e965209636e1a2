#pragma once

#include <cstdint>

#include "tenfold/shape.h"

namespace tenfold {

/// Which axes `dot_general` pairs. The result has the batch axes, then the other axes of the left
/// operand, then those of the right.
struct DotDimensions {
  AxisList lhs_contracting = {};
  AxisList rhs_contracting = {};
  AxisList lhs_batch = {};
  AxisList rhs_batch = {};
};

/// The dimension numbers of StableHLO's gather.
struct GatherDimensions {
  AxisList offset_dims = {};
  AxisList collapsed_slice_dims = {};
  AxisList start_index_map = {};
  AxisList operand_batching_dims = {};
  AxisList start_indices_batching_dims = {};
  /// The axis of the indices that holds each index vector; their rank means an implicit last one.
  int index_vector_dim = -1;
};

/// The dimension numbers of StableHLO's scatter.
struct ScatterDimensions {
  AxisList update_window_dims = {};
  AxisList inserted_window_dims = {};
  AxisList scatter_dims_to_operand_dims = {};
  AxisList input_batching_dims = {};
  AxisList scatter_indices_batching_dims = {};
  /// The axis of the indices that holds each index vector; their rank means an implicit last one.
  int index_vector_dim = -1;
};

/// How an update meets the element that it lands on.
enum class ScatterMode : std::uint8_t { Set, Add };

}  // namespace tenfold
