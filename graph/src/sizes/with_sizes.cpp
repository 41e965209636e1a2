#include "graph/src/sizes/with_sizes.h"

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/calls/custom_call.h"
#include "graph/src/ir/each_node.h"
#include "graph/src/sizes/graph_sizes.h"
#include "graph/src/sizes/resized_rule.h"
#include "graph/src/sizes/substituted_constraint.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/substitution.h"

namespace tenfold {
namespace {

class Substituter {
 public:
  explicit Substituter(const Substitution& sizes) : sizes_(sizes) {}

  Graph apply(const Graph& graph) {
    Graph result{.input_count = graph.input_count, .hints = hints_after(graph.hints, sizes_)};
    for (const Constraint& constraint : graph.constraints) {
      std::optional<Constraint> open = substituted(constraint, sizes_);
      if (open != constraint) ++changes_;
      if (open) result.constraints.push_back(std::move(*open));
    }
    std::vector<NodeId> renamed;
    renamed.reserve(graph.nodes.size());
    for (Node node : graph.nodes) {
      for (NodeId& operand : node.operands) operand = renamed[operand];
      renamed.push_back(add(result, std::move(node)));
    }
    for (const NodeId output : graph.outputs) result.outputs.push_back(renamed[output]);
    return result;
  }

  /// Null if nothing would change, so that what has been derived from the call is kept.
  CallRef apply(const GraphCall& call) {
    const std::size_t changes_before = changes_;
    std::vector<Graph> graphs;
    for (const Graph& graph : call.graphs()) graphs.push_back(apply(graph));
    if (call.kind() == Call::Kind::Custom) {
      // A rule may hold sizes that its function does not show.
      const auto& custom = static_cast<const CustomCall&>(call);
      ensure(custom.is_traced(), "only a traced function has sizes to replace");
      return std::make_shared<CustomCall>(std::move(graphs[0]), custom.captures(),
                                          resized_rule(custom, sizes_));
    }
    if (call.kind() == Call::Kind::Scan) {
      ScanForm form = static_cast<const ScanCall&>(call).form();
      form.length = resize_(form.length);
      if (changes_ != changes_before) return std::make_shared<ScanCall>(std::move(graphs[0]), form);
    }
    return changes_ == changes_before ? nullptr : call.with_graphs(std::move(graphs));
  }

 private:
  NodeId add(Graph& graph, Node node) {
    if (node.is(Op::Call)) return graph.add(with_resized_call(std::move(node)));
    const std::size_t changes_before = changes_;
    node.type = map_sizes(std::move(node.type), resize_);
    if (!node.is_primitive()) return graph.add(std::move(node));
    const Attributes attributes = map_sizes(node.attributes(), resize_);
    if (changes_ == changes_before && is_static(node.type.shape)) {
      const auto is_symbolic = [&](NodeId id) { return !is_static(graph[id].type.shape); };
      if (std::ranges::none_of(node.operands, is_symbolic)) return graph.add(std::move(node));
    }
    // The shape rule may now write an extent in another way than the readers expect.
    return conformed_node(graph, graph.add(node.op, attributes, node.operands), node.type.shape);
  }

  Node with_resized_call(Node node) {
    if (!calls_.contains(node.call().get())) {
      const GraphCall* const nested = graph_call_of(node);
      CallRef made = nested != nullptr ? apply(*nested) : node.call()->with_sizes(sizes_);
      calls_.emplace(node.call().get(), std::move(made));
    }
    const CallRef& resized = calls_.at(node.call().get());
    if (resized == nullptr) return node;
    ++changes_;
    return Node::primitive(Op::Call, CallAttributes{resized}, node.operands, node.type);
  }

  Dim resize(Dim size) {
    if (size.is_static()) return size;
    auto found = known_.find(size.bits());
    if (found == known_.end()) found = known_.emplace(size.bits(), substitute(size, sizes_)).first;
    if (found->second != size) ++changes_;
    return found->second;
  }

  const Substitution& sizes_;
  const SizeMap resize_ = [this](Dim size) { return resize(size); };
  std::unordered_map<std::int64_t, Dim> known_;
  /// A call that several nodes share stays shared.
  std::unordered_map<const Call*, CallRef> calls_;
  std::size_t changes_ = 0;
};

bool changes_nothing(const Substitution& sizes) {
  return std::ranges::all_of(
      sizes, [](const auto& entry) { return to_string(entry.second) == entry.first; });
}

}  // namespace

Graph with_sizes(const Graph& graph, const Substitution& sizes) {
  return changes_nothing(sizes) ? graph : Substituter(sizes).apply(graph);
}

CallRef GraphCall::with_sizes(const Substitution& sizes) const {
  return changes_nothing(sizes) ? nullptr : Substituter(sizes).apply(*this);
}

std::vector<Dim> symbols_of(const Graph& graph) {
  std::vector<Dim> symbols;
  std::unordered_set<std::int64_t> seen;
  const SizeMap note = [&](Dim size) {
    if (!size.is_static() && seen.insert(size.bits()).second) collect_symbols(size, symbols);
    return size;
  };
  for_each_node(graph, [&](const Node& node) {
    std::ranges::for_each(node.type.shape, note);
    if (!node.is(Op::Call)) {
      map_sizes(node.attributes(), note);
    } else if (node.call()->kind() == Call::Kind::Scan) {
      note(static_cast<const ScanCall&>(*node.call()).form().length);
    }
  });
  for (const Constraint& constraint : graph.constraints) {
    note(constraint.left);
    note(constraint.right);
  }
  return symbols;
}

}  // namespace tenfold
