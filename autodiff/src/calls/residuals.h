#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/src/ir/graph.h"

namespace tenfold {

/// What it costs the backward pass to be given a value of the forward pass.
enum class Holding : std::uint8_t {
  /// Its bytes.
  Stored,
  /// Nothing: it is in memory anyway.
  Free,
  /// Nothing, and what follows from such values and constants alone is never stored.
  Invariant,
};

/// The values to keep so that those `needed` can be had again, ascending. Only cheap ops that fuse
/// are repeated, and within that the fewest bytes are stored. `holding` has an entry for each node.
std::vector<NodeId> choose_residuals(const Graph& forward, std::span<const NodeId> needed,
                                     std::span<const Holding> holding);

/// The number of elements, with a guess for each symbolic extent, and short of overflowing.
std::int64_t estimated_size(const Shape& shape);

}  // namespace tenfold
