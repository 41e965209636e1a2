#pragma once

#include <vector>

#include "graph/src/ir/graph.h"
#include "schedules/src/fusion/group.h"
#include "schedules/src/fusion/placements.h"

namespace tenfold {

struct Fusion {
  std::vector<Group> groups;
  /// The nodes that precompiled kernels compute; a view among them is a copy.
  std::vector<NodeId> calls;
};

/// Decides which values go to memory, and which kernel computes each node.
///
/// It walks the graph backwards once, carrying to each node the positions at which groups need it.
/// A node joins those groups if that repeats no expensive work. Otherwise it is stored: by the
/// first of its readers, by a group of siblings, or by a new group. A group runs where its root
/// stands in the graph's order and only stores values whose other readers run later, so there is
/// never a cycle. With `for_chain`, copies become groups too, so that no call splits the chain.
Fusion fuse(const Graph& graph, const std::vector<NodePlacement>& placements,
            const std::vector<bool>& precompiled, bool for_chain = false);

}  // namespace tenfold
