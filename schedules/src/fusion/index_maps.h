#pragma once

#include <compare>
#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/core/dim_layout.h"
#include "schedules/src/kernel/loop_index.h"

namespace tenfold {

/// An index for each axis of a value.
using Position = std::vector<LoopIndex>;

/// One element of a node.
struct Access {
  NodeId node = 0;
  Position position = {};

  std::strong_ordering operator<=>(const Access& other) const = default;
};

LoopSet loops_of(const Position& position);

/// The offset of an element in its buffer.
LoopIndex offset_of(const Position& position, const DimLayout& layout);

/// The elements that one element of a node is made from: one for each operand, but for a gather,
/// where they are the components of its index vector. They are always in range. Not for reductions.
std::vector<Access> operand_accesses(const Graph& graph, const Access& element);

/// The element of a reduction's operand that has the indexes `along` on the reduced axes.
Access reduced_access(const Graph& graph, const Access& element, const Position& along);

/// For a pad or a concat, a list of conditions for each operand but the last. The element comes
/// from the first operand whose conditions are all at least 0, or else from the last.
std::vector<std::vector<LoopIndex>> assembly_conditions(const Graph& graph, const Access& element);

/// The position in a gather's operand that an element would have if its index vector were zero.
Position gather_origin(const Graph& graph, const Access& element);

}  // namespace tenfold
