#pragma once

#include <vector>

#include "schedules/src/fusion/fuse.h"
#include "schedules/src/fusion/lower_group.h"
#include "schedules/src/memory/buffer_uses.h"
#include "schedules/src/plan.h"

namespace tenfold {

/// A plan whose steps are in the graph's order, and whose arena has no offsets yet.
struct Draft {
  Plan plan;
  /// One for each step.
  std::vector<BufferUse> uses;
};

/// Makes a step of each group and each call, and a buffer of each value that they store.
/// `lowered` has the kernel of each group.
Draft draft_steps(const Graph& graph, const std::vector<Placement>& placements,
                  const Fusion& fusion, std::vector<LoweredGroup> lowered, const CpuTarget& target);

}  // namespace tenfold
