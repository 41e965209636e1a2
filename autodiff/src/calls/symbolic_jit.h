#pragma once

#include <span>
#include <vector>

#include "graph/src/calls/function_calls.h"

// A jitted function with symbols has one derived call for all sizes. Only a user's rule that asks
// for the value of a size can tie that to some of them, and at the others the function is derived
// again with integers for its symbols.

namespace tenfold {

bool takes_any_size(const JitCall& call);

/// The constraints of a derived graph that the original lacks.
std::vector<Constraint> further_constraints(const Graph& derived, const Graph& original);

/// The values are integers. A constraint on a symbol that has none is taken to hold.
bool all_hold(std::span<const Constraint> constraints, const Substitution& sizes);

/// The function at these sizes, which it keeps.
CallRef at_sizes(const JitCall& call, const Substitution& sizes);

/// A symbol for the size of a batch, which the graph does not use.
Dim batch_symbol(const Graph& graph);

}  // namespace tenfold
