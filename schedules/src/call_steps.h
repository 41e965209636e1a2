#pragma once

#include <vector>

#include "schedules/src/planner.h"

namespace tenfold {

/// A Call node, and where its operands and results lie.
struct CallSite {
  NodeId node;
  const CallRef& call;
  std::vector<BufferView> operands;
  std::vector<BufferId> results;
};

/// Adds the step of a cond, a loop or an extension op, and plans the blocks that it runs.
void add_call_step(const CallSite& site, Draft& draft, Planner& planner);

}  // namespace tenfold
