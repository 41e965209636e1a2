#pragma once

#include <cstdint>

#include "autodiff/src/mask.h"
#include "graph/src/calls/graph_call.h"

// Which values of a graph get a derivative or a batch axis, found without tracing anything. It is
// exact, except that every result of a custom or extension op is taken to depend on every operand.

namespace tenfold {

enum class Flow : std::uint8_t { Derivative, Batch };

/// The outputs that it flows to from the `inputs`.
Mask find_reach(const Graph& graph, const Mask& inputs, Flow flow);

struct Reach {
  /// Those given, and the carries of a loop that it gets to after any number of steps.
  Mask operands;
  Mask results;

  friend std::size_t held_bytes(const Reach& reach) {
    return reach.operands.size() + reach.results.size();
  }
};

/// The same for a call, which keeps the answer.
Reach find_reach(const GraphCall& call, const Mask& operands, Flow flow);

}  // namespace tenfold
