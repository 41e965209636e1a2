#pragma once

#include <vector>

#include "schedules/src/fusion/group.h"
#include "schedules/src/fusion/placements.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold {

struct LoweredGroup {
  Kernel kernel;
  /// The node whose buffer each of the kernel's inputs is.
  std::vector<NodeId> inputs;
};

/// Writes a group as loops over elements. Views become indexes, and scalar constants immediates.
/// Counters and the starts of gathers have `index_dtype`.
LoweredGroup lower_group(const Graph& graph, const std::vector<NodePlacement>& placements,
                         const Group& group, DType index_dtype = int32);

}  // namespace tenfold
