#pragma once

#include <memory>

#include "graph/src/calls/custom_call.h"
#include "runtime/src/core/sizes.h"

// A user's rule runs long after its function was traced, and may hold symbols of that trace. So at
// other sizes it still sees the types that it was made for, and the sizes are put into each op that
// it applies.

namespace tenfold {

/// The rule of a traced call, for operands that have these sizes in place of their symbols.
std::shared_ptr<const CustomRule> resized_rule(const CustomCall& call, const Substitution& sizes);

}  // namespace tenfold
