#include "graph/src/calls/subgraph.h"

#include <utility>

#include "graph/src/sizes/graph_sizes.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

template <class IsGiven>
std::vector<bool> find_needed_short_of(const Graph& graph, std::span<const NodeId> roots,
                                       const IsGiven& is_given) {
  std::vector<bool> needed(graph.nodes.size());
  for (const NodeId root : roots) needed[root] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!needed[id] || is_given(id)) continue;
    for (const NodeId operand : graph[id].operands) needed[operand] = true;
  }
  return needed;
}

}  // namespace

NodeCopier::NodeCopier(const Graph& from, Graph& to)
    : from_(from), to_(to), renamed_(from.nodes.size(), -1) {
  inherit_sizes(to, from);
}

void NodeCopier::replace_by_input(NodeId original) {
  replace(original, add_input(to_, from_[original].type));
}

std::vector<NodeId> NodeCopier::copy(std::span<const NodeId> roots) {
  const auto is_given = [&](NodeId id) { return renamed_[id] >= 0; };
  const std::vector<bool> needed = find_needed_short_of(from_, roots, is_given);
  for (NodeId id = 0; id < from_.size(); ++id) {
    if (!needed[id] || is_given(id)) continue;
    ensure(id >= from_.input_count, "a part of a graph is given each input that it reads");
    Node node = from_[id];
    for (NodeId& operand : node.operands) operand = renamed_[operand];
    renamed_[id] = to_.add(std::move(node));
  }
  std::vector<NodeId> places;
  places.reserve(roots.size());
  for (const NodeId root : roots) places.push_back(renamed_[root]);
  return places;
}

std::vector<NodeId> NodeCopier::copy_with_failures(std::span<const NodeId> roots) {
  std::vector<NodeId> all(roots.begin(), roots.end());
  for (NodeId id = 0; id < from_.size(); ++id) {
    if (from_[id].can_fail()) all.push_back(id);
  }
  std::vector<NodeId> places = copy(all);
  places.resize(roots.size());
  return places;
}

NodeId add_input(Graph& graph, TensorType type) {
  ensure(graph.size() == graph.input_count, "inputs come before all other nodes");
  ++graph.input_count;
  return graph.add(Node::input(std::move(type)));
}

std::vector<bool> find_needed(const Graph& graph, std::span<const NodeId> roots) {
  return find_needed_short_of(graph, roots, [](NodeId) { return false; });
}

Graph with_outputs(const Graph& graph, std::span<const NodeId> outputs) {
  Graph result;
  NodeCopier copier(graph, result);
  for (NodeId id = 0; id < graph.input_count; ++id) copier.replace_by_input(id);
  result.outputs = copier.copy_with_failures(outputs);
  return result;
}

}  // namespace tenfold
