#pragma once

#include "python/src/module.h"
#include "tenfold/traced_graph.h"

namespace tenfold::python {

/// `TracedGraph`, and the functions that save and load graphs and Executables.
void bind_files(nb::module_& module);

/// `save` and `load`.
void bind_tensor_files(nb::module_& module);

/// Of a str or a PathLike. Errors are in the name of `op`.
std::string to_path(const std::string& op, nb::handle path);

nb::object graph_to_python(const TracedGraph& graph);

}  // namespace tenfold::python
