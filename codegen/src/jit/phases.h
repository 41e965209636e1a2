#pragma once

#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/executable/executable_data.h"
#include "schedules/src/plan.h"

namespace tenfold {

/// A part of a graph, all of whose sizes are known when it starts.
struct GraphPhase {
  Graph graph;
  PhaseLinks links;
};

/// Cuts an optimised graph, in its own order, before each node that needs a size which the running
/// phase reads. Views, constants and sources are never stored for a later phase: it makes them.
/// A size that nothing uses is not read. The first phase has all the graph's inputs.
std::vector<GraphPhase> cut_into_phases(Graph graph);

/// The options for one of several phases, given those for the whole graph. Nothing is donated.
ScheduleOptions options_for(const GraphPhase& phase, ScheduleOptions whole);

/// Passes may rename the sizes that are read from data, or find them to follow from the inputs'. So
/// this takes the outputs' shapes, and further constraints, from the phases.
void restate_sizes(const std::vector<GraphPhase>& phases, ExecutableData& data);

}  // namespace tenfold
