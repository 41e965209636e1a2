#pragma once

#include <vector>

#include "schedules/src/contractions/folds.h"
#include "schedules/src/fusion/chains.h"
#include "schedules/src/fusion/fuse.h"
#include "schedules/src/fusion/lower_group.h"
#include "schedules/src/planner.h"

namespace tenfold {

/// Makes a step of each run of groups and each call, and a buffer of each value that they store.
/// `lowered` has the kernel of each group.
Draft draft_steps(const Graph& graph, const Boundary& boundary,
                  const std::vector<NodePlacement>& placements, const Folds& folds,
                  const Fusion& fusion, const std::vector<Run>& runs,
                  std::vector<LoweredGroup> lowered, Planner& planner);

}  // namespace tenfold
