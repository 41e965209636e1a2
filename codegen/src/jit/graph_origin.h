#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/executable/executable_data.h"

// Executables that keep their graph, so that they can be transformed or planned for other targets.

namespace tenfold {

/// Compiles a traced graph that captures nothing, for row-major arguments. `donated` ascends.
Executable compile_graph(Graph traced, std::vector<int> donated = {});

/// What `compile_graph` was given, or null if the Executable was made in some other way.
const Graph* traced_graph_of(const Executable& executable);

}  // namespace tenfold
