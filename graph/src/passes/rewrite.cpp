#include "graph/src/passes/rewrite.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/src/sizes/graph_sizes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

/// Larger constants are equal only if they are the same memory, which the graph keeps alive.
constexpr std::int64_t largest_compared_bytes = 1024;

}  // namespace

Graph rewrite(const Graph& graph, const RewriteRule& rule) {
  Graph result{
      .input_count = graph.input_count, .constraints = graph.constraints, .hints = graph.hints};
  result.nodes.reserve(graph.nodes.size());
  std::vector<NodeId> renamed(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node node = graph[id];
    for (NodeId& operand : node.operands) operand = renamed[operand];
    const std::optional<NodeId> same = id < graph.input_count ? std::nullopt : rule(result, node);
    if (same) ensure(result[*same].type == node.type, "a rewrite keeps the type of a value");
    renamed[id] = same ? *same : result.add(std::move(node));
  }
  for (const NodeId output : graph.outputs) result.outputs.push_back(renamed[output]);
  return result;
}

NodeIds splice(Graph& result, const Graph& graph, const NodeIds& arguments, const CallRule& rule) {
  inherit_sizes(result, graph);
  std::vector<NodeId> renamed(graph.nodes.size());
  std::ranges::copy(arguments, renamed.begin());
  std::unordered_map<NodeId, NodeIds> replaced;
  for (NodeId id = graph.input_count; id < graph.size(); ++id) {
    Node node = graph[id];
    if (node.is(Op::Result)) {
      if (const auto found = replaced.find(node.operands[0]); found != replaced.end()) {
        renamed[id] = found->second[node.get<ResultAttributes>().index];
        ensure(result[renamed[id]].type == node.type, "a rewrite keeps the types of a call");
        continue;
      }
    }
    for (NodeId& operand : node.operands) operand = renamed[operand];
    std::optional<NodeIds> results =
        rule && node.is(Op::Call) ? rule(result, node, id) : std::nullopt;
    if (results) {
      replaced.emplace(id, std::move(*results));
    } else {
      renamed[id] = result.add(std::move(node));
    }
  }
  NodeIds outputs;
  for (const NodeId output : graph.outputs) outputs.push_back(renamed[output]);
  return outputs;
}

Graph rewrite_calls(const Graph& graph, const CallRule& rule) {
  Graph result = graph_of_inputs(input_types(graph));
  result.nodes.reserve(graph.nodes.size());
  const NodeIds outputs = splice(result, graph, node_range(0, graph.input_count), rule);
  result.outputs.assign(outputs.begin(), outputs.end());
  return result;
}

Graph graph_of_inputs(const std::vector<TensorType>& types) {
  Graph graph{.input_count = static_cast<int>(types.size())};
  for (const TensorType& type : types) graph.add(Node::input(type));
  return graph;
}

NodeIds node_range(NodeId begin, NodeId end) {
  NodeIds ids = NodeIds::filled(end - begin, 0);
  std::iota(ids.begin(), ids.end(), begin);
  return ids;
}

std::string identity(const Node& node) {
  if (node.is_primitive()) {
    return fmt::format("{}{}{}", info(node.op).name, node.operands, to_string(node.attributes()));
  }
  const auto* const data = reinterpret_cast<const char*>(TensorImpl::of(node.constant).data);
  const std::int64_t bytes = byte_count(node.type);
  if (bytes > largest_compared_bytes || !node.type.device.is_cpu()) {
    return fmt::format("{} at {}", to_string(node.type), static_cast<const void*>(data));
  }
  return to_string(node.type) + std::string(data, data + bytes);
}

NodeId broadcast_node(Graph& graph, NodeId id, const Shape& shape) {
  if (graph[id].type.shape == shape) return id;
  AxisList axes = AxisList::filled(graph[id].type.shape.size(), 0);
  std::iota(axes.begin(), axes.end(), static_cast<int>(shape.size() - axes.size()));
  return graph.add(Op::Broadcast, BroadcastAttributes{shape, axes}, {id});
}

}  // namespace tenfold
