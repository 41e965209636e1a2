#pragma once

#include <map>
#include <span>

#include "schedules/src/contractions/folds.h"

namespace tenfold {

/// Chooses the order in memory of the results of all of a CPU's contractions together, for the
/// least estimated time. A permutation after one then moves nothing, and each of a chain finds its
/// vectors whole. The result has the strides of those that are not to be contiguous.
/// In `placements` they all are.
std::map<NodeId, Shape> choose_layouts(const Graph& graph,
                                       std::span<const NodePlacement> placements,
                                       const Folds& folds);

}  // namespace tenfold
