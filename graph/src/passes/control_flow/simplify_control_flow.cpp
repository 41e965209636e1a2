#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/src/passes/control_flow/extract.h"
#include "graph/src/passes/control_flow/signature.h"
#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

// A call may be shared by several nodes at each of many depths. These limits keep the nest from
// doubling with each depth.

/// How many versions of one call are fitted to the nodes that make it.
constexpr std::size_t most_versions = 4;
/// How many nodes may be moved out of a call for each node but the first that makes it.
constexpr NodeId most_copied_nodes = 64;

/// What one node tells of the call that it makes.
struct Site {
  std::vector<TensorType> operand_types;
  /// From the inputs of the call's graphs to the same values, made without them where possible.
  Graph known;
  std::vector<bool> used;
  /// The graph that a cond takes, if its predicate is a constant.
  std::optional<bool> taken;

  std::string key() const {
    std::string text =
        fmt::format("{} {} ", taken ? static_cast<int>(*taken) : -1, NodeIds(known.outputs));
    for (const bool is_used : used) text += is_used ? '1' : '0';
    for (NodeId id = known.input_count; id < known.size(); ++id) text += identity(known[id]);
    return text;
  }
};

/// Copies into `known` an operand that costs nothing to make. For a sequence, that must be the
/// same in every element.
std::optional<NodeId> remake(Graph& known, int input, bool is_sequence, const Graph& graph,
                             NodeId operand) {
  const Node& node = graph[operand];
  const Node& source = node.is(Op::Broadcast) ? graph[node.operands[0]] : node;
  if (source.kind == Node::Kind::Constant && source.size() == 1) {
    const NodeId constant = known.add(source);
    const NodeId scalar = known.add(Op::Reshape, ShapeAttributes{}, {constant});
    return broadcast_node(known, scalar, Shape(known[input].type.shape));
  }
  if (is_sequence || (source.kind != Node::Kind::Constant && !source.is(Op::Iota)))
    return std::nullopt;
  const NodeId made = known.add(source);
  return node.is(Op::Broadcast) ? known.add(Op::Broadcast, node.attributes(), {made}) : made;
}

Site any_site(const GraphCall& call, const Graph& graph, const Node& node) {
  Site site{.known = graph_of_inputs(input_types(call.graphs()[0])),
            .used = std::vector<bool>(call.result_types().size(), true)};
  for (const NodeId operand : node.operands) site.operand_types.push_back(graph[operand].type);
  for (NodeId input = 0; input < site.known.input_count; ++input)
    site.known.outputs.push_back(input);
  return site;
}

Site site_of(const GraphCall& call, const Graph& graph, const Node& node, std::vector<bool> used) {
  Site site = any_site(call, graph, node);
  site.used = std::move(used);
  const BodySignature signature = signature_of(call);
  if (call.kind() == Call::Kind::Cond && graph[node.operands[0]].kind == Node::Kind::Constant) {
    site.taken = graph[node.operands[0]].constant.item<bool>();
  }
  std::map<std::pair<NodeId, bool>, NodeId> seen;
  for (int input = 0; input < site.known.input_count; ++input) {
    if (signature.is_carry(input)) continue;
    const NodeId operand = node.operands[signature.first_operand + input];
    const bool is_sequence = input >= signature.first_sequence();
    const auto [entry, is_new] = seen.try_emplace({operand, is_sequence}, input);
    if (is_new)
      entry->second = remake(site.known, input, is_sequence, graph, operand).value_or(input);
    site.known.outputs[input] = entry->second;
  }
  return site;
}

bool is_constant_false(const Graph& condition) {
  const Node& output = condition[condition.outputs[0]];
  return output.kind == Node::Kind::Constant && !output.constant.item<bool>() &&
         std::ranges::none_of(condition.nodes, &Node::can_fail);
}

bool has_length(const GraphCall& call, std::int64_t length) {
  return call.kind() == Call::Kind::Scan &&
         static_cast<const ScanCall&>(call).form().length == length;
}

/// What a loop gives if its body never runs.
Graph skipped(const GraphCall& call, const Site& site) {
  const BodySignature signature = signature_of(call);
  Graph result = graph_of_inputs(site.operand_types);
  for (int i = 0; i < std::ssize(call.result_types()); ++i) {
    result.outputs.push_back(
        i < signature.carries
            ? signature.invariants + i
            : result.add(Op::Full, FullAttributes{call.result_types()[i], 0}, {}));
  }
  return result;
}

/// What a call gives if it runs `body` once.
Graph run_once(const GraphCall& call, const Site& site, const Graph& body) {
  Graph result = graph_of_inputs(site.operand_types);
  const auto reshaped = [&](NodeId id, const Shape& shape) {
    return result[id].type.shape == shape ? id
                                          : result.add(Op::Reshape, ShapeAttributes{shape}, {id});
  };
  NodeIds arguments = node_range(signature_of(call).first_operand, result.input_count);
  for (NodeId i = 0; i < body.input_count; ++i)
    arguments[i] = reshaped(arguments[i], body[i].type.shape);
  for (const NodeId output : splice(result, body, arguments)) {
    result.outputs.push_back(reshaped(output, call.result_types()[result.outputs.size()].shape));
  }
  return result;
}

class Simplifier {
 public:
  explicit Simplifier(Pass tidy) : tidy_(tidy) {}

  Graph run(const Graph& original) {
    Graph graph = tidy_(original);
    if (!has_control_flow(graph)) return graph;
    std::unordered_map<NodeId, std::vector<bool>> used;
    for (NodeId id = 0; id < graph.size(); ++id) {
      const Node& node = graph[id];
      if (node.is(Op::Call)) used[id].resize(node.call()->result_types().size());
      if (node.is(Op::Result)) used[node.operands[0]][node.get<ResultAttributes>().index] = true;
    }
    return tidy_(rewrite_calls(
        graph, [&](Graph& result, const Node& node, NodeId id) -> std::optional<NodeIds> {
          if (control_flow_of(node) == nullptr) return std::nullopt;
          return splice(result, replacement(result, node, std::move(used[id])), node.operands);
        }));
  }

 private:
  /// Graphs from the operands of one call to its results.
  struct Versions {
    std::map<std::string, Graph> fitted;
    /// Suits any site, and moves no work out of the call.
    std::optional<Graph> general;
  };

  const Graph& replacement(const Graph& graph, const Node& node, std::vector<bool> used) {
    const GraphCall& call = *control_flow_of(node);
    Versions& versions = versions_[node.call()];
    const bool is_first = versions.fitted.empty();
    const Site site = site_of(call, graph, node, std::move(used));
    std::string key = site.key();
    auto found = versions.fitted.find(key);
    if (found == versions.fitted.end() && versions.fitted.size() < most_versions) {
      found = versions.fitted.emplace(std::move(key), fit(call, site, true)).first;
    }
    if (found != versions.fitted.end()) {
      const Graph& fitted = found->second;
      const auto ends = static_cast<NodeId>(node.operands.size() + site.used.size());
      if (is_first || fitted.size() - ends <= most_copied_nodes) return fitted;
    }
    if (!versions.general) versions.general = fit(call, any_site(call, graph, node), false);
    return *versions.general;
  }

  Graph specialise(const Graph& graph, const Site& site) {
    Graph result = site.known;
    const NodeIds outputs = splice(result, graph, site.known.outputs);
    result.outputs.assign(outputs.begin(), outputs.end());
    return run(result);
  }

  Graph fit(const GraphCall& call, const Site& site, bool moves_work) {
    if (has_length(call, 0)) return skipped(call, site);
    if (site.taken || (moves_work && has_length(call, 1))) {
      return run_once(call, site,
                      specialise(call.graphs()[site.taken.value_or(false) ? 1 : 0], site));
    }
    std::vector<Graph> graphs;
    for (const Graph& graph : call.graphs()) graphs.push_back(specialise(graph, site));
    if (call.kind() == Call::Kind::While && is_constant_false(graphs[0]))
      return skipped(call, site);
    return extract_from_call(call, site.operand_types, graphs, site.used, moves_work);
  }

  Pass tidy_;
  std::unordered_map<CallRef, Versions> versions_;
};

}  // namespace

Graph simplify_control_flow(const Graph& graph, Pass tidy) { return Simplifier(tidy).run(graph); }

}  // namespace tenfold
