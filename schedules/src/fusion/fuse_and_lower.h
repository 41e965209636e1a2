#pragma once

#include <vector>

#include "schedules/src/contractions/folds.h"
#include "schedules/src/fusion/fuse.h"
#include "schedules/src/fusion/lower_group.h"
#include "schedules/src/plan.h"

namespace tenfold {

struct LoweredFusion {
  Fusion fusion;
  std::vector<LoweredGroup> groups;
  /// What must be below the limit of 32-bit indexes.
  std::vector<Dim> bounds;
};

/// Generated code for the CPU indexes with 32 bits. The nodes of a group that needs more go to
/// precompiled kernels, and the rest is fused again.
LoweredFusion fuse_and_lower(const Graph& graph, const std::vector<NodePlacement>& placements,
                             const Folds& folds, const AnyTarget& target, bool generates_kernels,
                             bool chains);

}  // namespace tenfold
