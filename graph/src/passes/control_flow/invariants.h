#pragma once

#include <cstdint>
#include <vector>

#include "graph/src/ir/graph.h"

namespace tenfold {

enum class Invariance : std::uint8_t {
  /// It may differ between iterations, it can fail, or it lies behind a barrier.
  Varies,
  /// It can be computed before the loop, but is better made where it is read than stored.
  Stays,
  Moves,
};

/// Sorts the nodes of a graph that a loop runs, given which of its inputs never change. Calls move
/// only out of a graph that `surely_runs`, since one might otherwise never end.
std::vector<Invariance> find_invariants(const Graph& graph, const std::vector<bool>& fixed_inputs,
                                        bool surely_runs);

}  // namespace tenfold
