#include "schedules/src/fusion/placements.h"

#include <optional>

#include "runtime/src/primitives/view_rules.h"

namespace tenfold {

std::vector<Placement> place_values(const Graph& graph, std::span<const Strides> input_strides) {
  std::vector<bool> is_output(graph.nodes.size());
  for (const NodeId output : graph.outputs) is_output[output] = true;

  std::vector<Placement> placements;
  placements.reserve(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const Shape& shape = node.type.shape;
    Placement placement{
        id, {0, id < std::ssize(input_strides) ? input_strides[id] : dense_strides(shape)}};
    if (node.is(OpClass::View)) {
      const Placement& source = placements[node.operands[0]];
      const std::optional<Layout> layout = view_layout(
          node.op, node.attributes(), graph[node.operands[0]].type.shape, source.layout, shape);
      const bool whole = layout && layout->offset == 0 && is_contiguous(shape, layout->strides) &&
                         node.size() == graph[source.base].size();
      if (layout && (whole || !is_output[id])) placement = {source.base, *layout};
    }
    placements.push_back(std::move(placement));
  }
  return placements;
}

}  // namespace tenfold
