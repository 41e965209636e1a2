#pragma once

#include "graph/src/calls/function_calls.h"

namespace tenfold {

/// Runs a graph, which it compiles at the first call with each order of the arguments' axes.
JitCall::Runner compiling_runner(const Graph& graph);

}  // namespace tenfold
