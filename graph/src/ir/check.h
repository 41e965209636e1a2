#pragma once

#include "graph/src/ir/graph.h"

namespace tenfold {

/// Throws InternalError, naming the node, unless the inputs come first, operands come before their
/// readers, and every node has the type that its shape rule gives. The same goes for the graphs of
/// calls, which must suit the operands and capture nothing.
void check(const Graph& graph);

/// The same without going into the graphs of calls, which are known to be sound.
void check_own_nodes(const Graph& graph);

}  // namespace tenfold
