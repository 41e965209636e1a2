#pragma once

#include "python/src/module.h"
#include "tenfold/traced_graph.h"

namespace tenfold::python {

/// `TracedGraph`, and the functions that save and load graphs and Executables.
void bind_files(nb::module_& module);

nb::object graph_to_python(const TracedGraph& graph);

}  // namespace tenfold::python
