#include <algorithm>
#include <optional>

#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"

namespace tenfold {
namespace {

const AxisList& axes_of(const Node& node) { return node.get<AxesAttributes>().axes; }

/// The list whose item i is `outer[inner[i]]`.
AxisList compose(const AxisList& outer, const AxisList& inner) {
  AxisList result;
  for (const int axis : inner) result.push_back(outer[axis]);
  return result;
}

NodeId permuted(Graph& graph, NodeId x, AxisList axes) {
  if (graph[x].is(Op::Permute)) {
    axes = compose(axes_of(graph[x]), axes);
    x = graph[x].operands[0];
  }
  return std::ranges::is_sorted(axes) ? x : graph.add(Op::Permute, AxesAttributes{axes}, {x});
}

NodeId reshaped(Graph& graph, NodeId x, const Shape& shape) {
  if (graph[x].is(Op::Reshape)) x = graph[x].operands[0];
  return graph[x].type.shape == shape ? x : graph.add(Op::Reshape, ShapeAttributes{shape}, {x});
}

NodeId broadcast(Graph& graph, NodeId x, BroadcastAttributes attributes) {
  if (graph[x].is(Op::Broadcast)) {
    attributes.axes = compose(attributes.axes, graph[x].get<BroadcastAttributes>().axes);
    x = graph[x].operands[0];
  }
  return graph[x].type.shape == attributes.shape ? x : graph.add(Op::Broadcast, attributes, {x});
}

NodeId sliced(Graph& graph, NodeId x, SliceAttributes slice) {
  const std::size_t rank = slice.shape.size();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    // A step that is never taken may be huge, and must not be multiplied by another.
    if (is_less_equal(slice.shape[axis], 1) == Truth::Yes) slice.steps[axis] = 1;
  }
  if (graph[x].is(Op::Slice) && is_static(slice.shape) && element_count(slice.shape) != 0) {
    const auto& first = graph[x].get<SliceAttributes>();
    for (std::size_t axis = 0; axis < rank; ++axis) {
      slice.starts[axis] = first.starts[axis] + slice.starts[axis] * first.steps[axis];
      slice.steps[axis] *= first.steps[axis];
    }
    x = graph[x].operands[0];
  }
  const bool whole = graph[x].type.shape == slice.shape && slice.steps == Strides::filled(rank, 1);
  return whole ? x : graph.add(Op::Slice, slice, {x});
}

/// f(transpose(x), transpose(y), scalar) is transpose(f(x, y, scalar)).
std::optional<NodeId> transpose_after_elementwise(Graph& graph, const Node& node) {
  std::optional<AxisList> shared;
  NodeIds operands = node.operands;
  for (NodeId& operand : operands) {
    const Node& source = graph[operand];
    if (source.type.rank() == 0) continue;
    if (!source.is(Op::Permute) || (shared && *shared != axes_of(source))) return std::nullopt;
    shared = axes_of(source);
    operand = source.operands[0];
  }
  if (!shared) return std::nullopt;
  return permuted(graph, graph.add(node.op, node.attributes(), operands), *shared);
}

/// f(broadcast(x), scalar) is broadcast(f(x, scalar)), which does less work.
std::optional<NodeId> broadcast_after_elementwise(Graph& graph, const Node& node) {
  std::optional<AxisList> shared;
  NodeIds operands = node.operands;
  for (NodeId& operand : operands) {
    const Node& source = graph[operand];
    if (source.type.rank() == 0) continue;
    if (!source.is(Op::Broadcast) || source.type.shape != node.type.shape) return std::nullopt;
    operand = source.operands[0];
    if (graph[operand].type.rank() == 0) continue;
    const AxisList& axes = source.get<BroadcastAttributes>().axes;
    if (shared && *shared != axes) return std::nullopt;
    // One that writes an extent in another way is what makes the operands agree.
    const auto is_kept = [&](Dim extent, int axis) {
      return extent == 1 || extent == node.type.shape[axis];
    };
    if (!std::ranges::equal(graph[operand].type.shape, axes, is_kept)) return std::nullopt;
    shared = axes;
  }
  if (operands == node.operands) return std::nullopt;
  const NodeId smaller = graph.add(node.op, node.attributes(), operands);
  return broadcast(graph, smaller, {node.type.shape, shared.value_or(AxisList())});
}

/// Reduces the operand of a transpose, and transposes the smaller result.
std::optional<NodeId> transpose_after_reduction(Graph& graph, const Node& node) {
  const Node source = graph[node.operands[0]];
  if (!source.is(Op::Permute)) return std::nullopt;
  AxisList reduced = compose(axes_of(source), axes_of(node));
  std::ranges::sort(reduced);
  AxisList rest;
  for (const int axis : axes_of(source)) {
    if (reduced.contains(axis)) continue;
    rest.push_back(axis -
                   static_cast<int>(std::ranges::lower_bound(reduced, axis) - reduced.begin()));
  }
  return permuted(graph, graph.add(node.op, AxesAttributes{reduced}, source.operands), rest);
}

std::optional<NodeId> move(Graph& graph, const Node& node) {
  if (node.is(OpClass::Elementwise)) {
    const std::optional<NodeId> moved = transpose_after_elementwise(graph, node);
    return moved ? moved : broadcast_after_elementwise(graph, node);
  }
  if (node.is(OpClass::Reduction)) return transpose_after_reduction(graph, node);
  if (node.operands.size() != 1) return std::nullopt;
  const NodeId x = node.operands[0];
  switch (node.op) {
    case Op::Permute: return permuted(graph, x, axes_of(node));
    case Op::Reshape: return reshaped(graph, x, node.type.shape);
    case Op::Broadcast: return broadcast(graph, x, node.get<BroadcastAttributes>());
    case Op::Slice: return sliced(graph, x, node.get<SliceAttributes>());
    case Op::Concat: return x;
    default: return std::nullopt;
  }
}

}  // namespace

Graph move_views(const Graph& graph) { return rewrite(graph, move); }

}  // namespace tenfold
