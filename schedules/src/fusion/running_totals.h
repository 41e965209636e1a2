#pragma once

#include <vector>

#include "schedules/src/fusion/node_facts.h"

namespace tenfold {

/// Sets `stored_at_once` on nodes that gather several large values, which could then be freed, and
/// are not read until after some precompiled step. The gradient of a matrix that is used n times is
/// such a sum: as one kernel at the end, it would keep all its n terms alive.
void mark_running_totals(const Graph& graph, const std::vector<int>& readers,
                         std::vector<NodeFacts>& facts);

}  // namespace tenfold
