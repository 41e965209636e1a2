#pragma once

#include <string>
#include <string_view>

#include "graph/src/ir/graph.h"

namespace tenfold {

/// "input", "constant", or the name of the primitive, composite or call.
std::string_view name(const Node& node);

/// One line, as in "%3: float64[2] = sum(%2) axes=[1]".
std::string to_string(const Graph& graph, NodeId id);

/// A line for each node and each constraint, and then the outputs. The graphs of a call are
/// indented under it, with numbers of their own; those of a shared call are shown once.
std::string to_string(const Graph& graph);

}  // namespace tenfold
