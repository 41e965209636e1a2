#include "codegen/src/explain/graphviz.h"

#include <algorithm>
#include <vector>

#include "graph/src/ir/print.h"
#include "runtime/src/core/fail.h"

namespace tenfold {

std::string to_graphviz(const Graph& graph, std::span<const StepSummary> steps,
                        std::span<const KernelReport> reports, const Explanation& explanation) {
  // The first step that has each node; inputs, constants and views of memory are in none.
  std::vector<int> home(graph.nodes.size(), -1);
  for (int step = static_cast<int>(steps.size()) - 1; step >= 0; --step) {
    for (const NodeId id : steps[step].nodes) home[id] = step;
  }
  const auto label = [&](NodeId id, int step) {
    const bool own = step >= 0 && std::ranges::binary_search(steps[step].nodes, id);
    return fmt::format("n{}_{}", id, (own ? step : home[id]) + 1);
  };
  std::string edges;
  const auto draw = [&](NodeId id, int step) {
    for (const NodeId operand : graph[id].operands) {
      edges += fmt::format("  {} -> {};\n", label(operand, step), label(id, step));
    }
    return fmt::format("{} [label=\"%{} {}\\n{}\"];\n", label(id, step), id, name(graph[id]),
                       graph[id].is(Op::Call) ? "" : to_string(graph[id].type));
  };

  std::string text = fmt::format(
      "digraph tenfold {{\n  label=\"{:.4g} flops, {:.4g} bytes moved, {} bytes at the peak\";\n"
      "  node [shape=box];\n",
      explanation.flops, explanation.bytes, explanation.peak_bytes);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (home[id] < 0) text += "  " + draw(id, -1);
  }
  for (int step = 0; step < std::ssize(steps); ++step) {
    text += fmt::format("  subgraph cluster_{} {{\n    label=\"{}: {:.4g} flops, {:.4g} bytes\";\n",
                        step, reports[step].name, reports[step].flops, reports[step].bytes);
    for (const NodeId id : steps[step].nodes) text += "    " + draw(id, step);
    text += "  }\n";
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    text += fmt::format("  result{0} [label=\"result {0}\", shape=ellipse];\n", i);
    edges += fmt::format("  {} -> result{};\n", label(graph.outputs[i], -1), i);
  }
  return text + edges + "}\n";
}

}  // namespace tenfold
