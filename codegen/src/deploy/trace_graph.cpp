#include "tenfold/trace_graph.h"

#include <new>
#include <utility>

#include "codegen/src/jit/graph_origin.h"
#include "codegen/src/jit/trace_specs.h"
#include "graph/src/files/traced_graph_data.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/executable/size_binding.h"

namespace tenfold {

detail::FlatGraph detail::trace_graph(const FlatArguments& arguments, const FlatFunction& function,
                                      const CompileOptions& options) try {
  auto [graph, structure] = trace_specs("trace_graph", arguments, function, options);
  // This refuses symbols that no call could determine.
  const SizeBinding binding(input_types(graph), graph.constraints, "trace_graph");
  return {make_traced_graph(std::move(graph), tensors_at(options.donate_argnums, arguments)),
          std::move(structure)};
} catch (const std::bad_alloc&) {
  fail<MemoryError>("trace_graph: out of memory while tracing the function");
}

TracedGraph traced_graph(const Executable& executable) {
  const Graph* const graph = traced_graph_of(executable);
  if (graph == nullptr) {
    fail<UnsupportedError>(
        "this Executable was loaded from a file, so it has no graph to save or to compile; copy "
        "the file, or keep the function with save_graph");
  }
  return make_traced_graph(*graph, executable.donated());
}

Executable compile_graph(const TracedGraph& graph) try {
  const detail::TracedGraphData& data = data_of(graph);
  return compile_graph(*data.graph, data.donated);
} catch (const std::bad_alloc&) {
  fail<MemoryError>("compile_graph: out of memory while compiling the graph");
}

}  // namespace tenfold
