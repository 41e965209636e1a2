#pragma once

#include <map>
#include <span>
#include <vector>

#include "graph/src/ir/graph.h"
#include "schedules/src/fusion/placements.h"

namespace tenfold {

/// Elementwise nodes that a CPU's contraction computes as it stores its result: `alpha` times a
/// permutation of `dot`, plus `beta` times `addend`.
struct Fold {
  NodeId dot = 0;
  /// Axis i of the whole is axis `axes[i]` of `dot`.
  AxisList axes = {};
  /// It is contiguous, or -1.
  NodeId addend = -1;
  double alpha = 1;
  double beta = 1;
  /// All that the step stands for. Nothing else reads any but the last.
  std::vector<NodeId> nodes = {};
};

/// By their last nodes.
using Folds = std::map<NodeId, Fold>;

/// Finds those whose result and addend would be stored anyway. In `placements`, every contraction
/// is contiguous.
Folds find_folds(const Graph& graph, std::span<const NodePlacement> placements);

/// The strides of an array of this shape whose permutation by `axes` is contiguous.
Shape strides_in_order(const Shape& shape, const AxisList& axes);

}  // namespace tenfold
