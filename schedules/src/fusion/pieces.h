#pragma once

#include <vector>

#include "schedules/src/fusion/node_facts.h"

namespace tenfold {

/// Halide's compile time grows faster than a kernel's length, which this keeps in check.
inline constexpr int heaviest_group = 200;

/// How much a node adds to the time that its kernel takes to compile.
int weight_of(const Graph& graph, const Node& node);

/// Numbers the pieces of each run of fusible nodes that is far too long for one kernel, as an
/// unrolled loop is. Cuts go where the fewest values cross. That depends only on the nodes nearby,
/// so a run that repeats is cut into a few kinds of piece, and each kind is compiled once.
void cut_long_runs(const Graph& graph, std::vector<NodeFacts>& facts);

}  // namespace tenfold
