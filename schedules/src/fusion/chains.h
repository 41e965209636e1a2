#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "schedules/src/fusion/fuse.h"
#include "schedules/src/fusion/lower_group.h"

namespace tenfold {

/// Groups that run one after the other, with no call between them, and become one step.
struct Run {
  /// Their numbers in the Fusion, in the order in which they run.
  std::vector<std::size_t> groups;
  /// What they store and no other step reads, so that it needs no buffer.
  std::vector<NodeId> locals = {};
};

/// All the groups, in the order in which they run. Unless `may_chain`, each is a run of its own; so
/// it is if together they would be slow to compile.
std::vector<Run> find_runs(const Graph& graph, const std::vector<NodePlacement>& placements,
                           const Fusion& fusion, std::span<const LoweredGroup> lowered,
                           bool may_chain);

}  // namespace tenfold
