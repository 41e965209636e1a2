#pragma once

#include <map>
#include <span>
#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/core/dim_layout.h"

namespace tenfold {

/// Where a value lies if it is in memory: in the buffer of the node `base`.
struct NodePlacement {
  NodeId base = 0;
  DimLayout layout = {};
  /// Of a small part of an array that a node updates in place: that node. The part is read before
  /// it runs, since a kernel that read it later would force a copy of the whole. Otherwise -1.
  NodeId read_before = -1;
};

/// A view lies in its operand's buffer wherever strides can express it. Every other node has a
/// buffer of its own, and so has an output that is not already the whole of one. That is contiguous
/// unless the node has `strides`.
/// Inputs beyond `input_layouts` are contiguous. `updaters` is empty, or as `find_updaters` gives.
std::vector<NodePlacement> place_values(const Graph& graph,
                                        std::span<const DimLayout> input_layouts,
                                        std::span<const NodeId> updaters,
                                        const std::map<NodeId, Shape>& strides = {});

/// For each node, the last scatter or control flow that could update its buffer in place, or -1.
std::vector<NodeId> find_updaters(const Graph& graph);

}  // namespace tenfold
