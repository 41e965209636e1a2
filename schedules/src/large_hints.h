#pragma once

#include "graph/src/ir/graph.h"

namespace tenfold {

/// The size to plan for, for each symbol of the graph. What is planned for large sizes loses little
/// at small ones, and the reverse is not so. A small hint is thus raised.
Substitution large_hints(const Graph& graph);

}  // namespace tenfold
