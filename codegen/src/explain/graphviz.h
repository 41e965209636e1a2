#pragma once

#include <span>
#include <string>

#include "graph/src/ir/graph.h"
#include "schedules/src/plan.h"
#include "tenfold/explanation.h"

namespace tenfold {

/// The graph in the DOT language, with a cluster for each step. A node that several steps compute
/// is drawn in each of them. A cond or a loop is one node. `reports` give the steps' names and
/// figures, and `explanation` the totals.
std::string to_graphviz(const Graph& graph, std::span<const StepSummary> steps,
                        std::span<const KernelReport> reports, const Explanation& explanation);

}  // namespace tenfold
