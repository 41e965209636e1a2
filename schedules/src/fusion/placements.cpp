#include "schedules/src/fusion/placements.h"

#include <optional>

#include "graph/src/passes/control_flow/signature.h"
#include "schedules/src/fusion/view_layouts.h"

namespace tenfold {
namespace {

/// True if a step of its own for the part costs much less than a copy of the whole.
bool is_small_part(const Node& part, const Node& whole) {
  return whole.likely_size() > 256 && part.likely_size() <= whole.likely_size() / 8;
}

}  // namespace

std::vector<NodePlacement> place_values(const Graph& graph,
                                        std::span<const DimLayout> input_layouts,
                                        std::span<const NodeId> updaters,
                                        const std::map<NodeId, Shape>& strides) {
  std::vector<bool> is_output(graph.nodes.size());
  for (const NodeId output : graph.outputs) is_output[output] = true;

  std::vector<NodePlacement> placements;
  placements.reserve(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const Shape& shape = node.type.shape;
    NodePlacement placement{
        id, id < std::ssize(input_layouts) ? input_layouts[id] : DimLayout::dense(shape)};
    if (const auto found = strides.find(id); found != strides.end())
      placement.layout.strides = found->second;
    if (!updaters.empty() && (node.is(OpClass::View) || node.is(Op::Gather))) {
      const NodeId base = placements[node.operands[0]].base;
      if (is_small_part(node, graph[base])) placement.read_before = updaters[base];
    }
    if (node.is(OpClass::View) && placement.read_before < 0) {
      const NodePlacement& source = placements[node.operands[0]];
      const std::optional<DimLayout> layout =
          layout_of_view(node, graph[node.operands[0]].type.shape, source.layout);
      const bool whole = layout && layout->offset == 0 && is_contiguous(shape, *layout) &&
                         node.count() == graph[source.base].count();
      if (layout && (whole || !is_output[id])) placement = {source.base, *layout};
    }
    placements.push_back(std::move(placement));
  }
  return placements;
}

std::vector<NodeId> find_updaters(const Graph& graph) {
  std::vector<NodeId> updaters(graph.nodes.size(), -1);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const auto update = [&](NodeId operand) {
      updaters[graph[operand].is(Op::Reshape) ? graph[operand].operands[0] : operand] = id;
    };
    if (node.is(Op::Scatter)) update(node.operands[0]);
    const GraphCall* const call = control_flow_of(node);
    if (call == nullptr) continue;
    const BodySignature signature = signature_of(*call);
    for (int input = 0; input < call->graphs()[0].input_count; ++input) {
      if (call->kind() == Call::Kind::Cond || signature.is_carry(input)) {
        update(node.operands[signature.first_operand + input]);
      }
    }
  }
  return updaters;
}

}  // namespace tenfold
