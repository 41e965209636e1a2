#include "autodiff/src/calls/totals.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "autodiff/src/calls/derivation.h"
#include "autodiff/src/calls/masks.h"
#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/calls/subgraph.h"
#include "graph/src/passes/passes.h"
#include "graph/src/sizes/graph_sizes.h"

namespace tenfold {
namespace {

/// Unlike `count_readers`, this counts a reader as often as it reads.
std::vector<int> count_uses(const Graph& graph) {
  std::vector<int> uses(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    for (const NodeId operand : node.operands) ++uses[operand];
  }
  for (const NodeId output : graph.outputs) ++uses[output];
  return uses;
}

bool is_zero(const Scalar& value) {
  return value.kind() <= DTypeKind::Integer ? value.integer() == 0 : value.inexact() == 0.0;
}

bool is_zeros(const Graph& graph, NodeId id) {
  while (graph[id].is(OpClass::View) || graph[id].is(Op::Transfer)) id = graph[id].operands[0];
  const Node& node = graph[id];
  if (node.is(Op::Full)) return is_zero(node.get<FullAttributes>().value);
  return node.kind == Node::Kind::Constant && node.size() == 1 && is_zero(node.constant.item());
}

bool is_plain_sum(const Graph& graph, const Node& node) {
  return node.is(Op::Add) && graph[node.operands[0]].type == node.type &&
         graph[node.operands[1]].type == node.type;
}

bool is_scatter_add(const Node& node) {
  return node.is(Op::Scatter) && node.get<ScatterAttributes>().mode == ScatterMode::Add;
}

/// True of a call that runs one of its graphs once, on its last operands.
bool runs_once(const Call& call) {
  return call.kind() == Call::Kind::Cond || call.kind() == Call::Kind::Checkpoint;
}

std::optional<int> find_total_operand(const Node& call, int result);

/// For each output, the input that it only adds to and that nothing else reads, or else -1.
std::vector<int> find_total_sources(const Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  std::vector<int> sources;
  for (NodeId id : graph.outputs) {
    while (id >= graph.input_count && uses[id] == 1) {
      const Node& node = graph[id];
      if (is_plain_sum(graph, node) || is_scatter_add(node)) {
        id = node.operands[0];
        continue;
      }
      if (!node.is(Op::Result)) break;
      const Node& call = graph[node.operands[0]];
      const auto operand = find_total_operand(call, node.get<ResultAttributes>().index);
      if (!operand) break;
      id = call.operands[*operand];
    }
    sources.push_back(id < graph.input_count && uses[id] == 1 ? id : -1);
  }
  return sources;
}

/// The same for a result of a call and its operands.
std::optional<int> find_total_operand(const Node& call, int result) {
  const Call::Kind kind = call.call()->kind();
  if (kind != Call::Kind::Scan && !runs_once(*call.call())) return {};
  const GraphCall& nested = *graph_call_of(call);
  const auto sources = nested.derived(key_of(Derivation::TotalSources), [&] {
    std::vector<std::vector<int>> each(nested.graphs().size());
    std::ranges::transform(nested.graphs(), each.begin(), find_total_sources);
    return each;
  });
  const int source = sources->front()[result];
  if (source < 0 || source != sources->back()[result]) return {};
  if (kind == Call::Kind::Scan) {
    const ScanForm& form = static_cast<const ScanCall&>(nested).form();
    if (result >= form.carries || source != form.invariants + result) return {};
  }
  return source + static_cast<int>(call.operands.size()) - nested.graphs()[0].input_count;
}

/// Takes each summed output apart into the nodes that add to it, and then builds the graph again in
/// its own order with a running total through those.
class TotalThreader {
 public:
  TotalThreader(const Graph& graph, const Mask& summed)
      : graph_(graph), summed_(summed), uses_(count_uses(graph)), absorbed_(graph.nodes.size()) {
    const std::vector<NodeId> sums = picked(graph.outputs, summed);
    for (int total = 0; total < std::ssize(sums); ++total) {
      for (std::vector<NodeId> terms{sums[total]}; !terms.empty();) {
        const NodeId id = terms.back();
        terms.pop_back();
        if (is_zeros(graph, id)) continue;
        if (uses_[id] != 1 || !take_apart(id, total, terms)) added_.emplace(id, total);
      }
    }
  }

  Graph build(int position) && {
    inherit_sizes(result_, graph_);
    renamed_.resize(graph_.nodes.size(), -1);
    for (NodeId id = 0; id < position; ++id) renamed_[id] = add_input(result_, graph_[id].type);
    for (const TensorType& type : picked(output_types(graph_), summed_)) {
      totals_.push_back(add_input(result_, type));
    }
    for (NodeId id = position; id < graph_.input_count; ++id) {
      renamed_[id] = add_input(result_, graph_[id].type);
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (id >= graph_.input_count && !absorbed_[id]) copy(id);
      for (auto [term, end] = added_.equal_range(id); term != end; ++term) {
        NodeId& total = totals_[term->second];
        total = result_.add(Op::Add, NoAttributes{}, {total, renamed_[id]});
      }
    }
    auto total = totals_.begin();
    for (std::size_t i = 0; i < summed_.size(); ++i) {
      result_.outputs.push_back(summed_[i] ? *total++ : renamed_[graph_.outputs[i]]);
    }
    return remove_dead_code(result_);
  }

 private:
  struct Passage {
    int total;
    /// Where the total goes in, unless the node is a call that must be given a further operand.
    std::optional<int> operand;
  };
  /// By result.
  using Passages = std::map<int, Passage>;

  /// Adds to `terms` what is left of a term. False if it has no parts.
  bool take_apart(NodeId id, int total, std::vector<NodeId>& terms) {
    const Node& node = graph_[id];
    if (is_scatter_add(node)) {
      passages_[id].emplace(0, Passage{total, 0});
      terms.push_back(node.operands[0]);
      return true;
    }
    if (is_plain_sum(graph_, node)) {
      append(terms, node.operands);
    } else if (!node.is(Op::Result) || !pass_through_call(node, total, terms)) {
      return false;
    }
    absorbed_[id] = true;
    return true;
  }

  bool pass_through_call(const Node& result, int total, std::vector<NodeId>& terms) {
    const Node& call = graph_[result.operands[0]];
    const int index = result.get<ResultAttributes>().index;
    const std::optional<int> operand = find_total_operand(call, index);
    if (!operand && !runs_once(*call.call())) return false;
    Passages& passages = passages_[result.operands[0]];
    if (std::ranges::any_of(passages, [&](const auto& p) { return p.second.total == total; })) {
      return false;
    }
    passages.emplace(index, Passage{total, operand});
    if (operand) terms.push_back(call.operands[*operand]);
    return true;
  }

  void copy(NodeId id) {
    Node node = graph_[id];
    for (NodeId& operand : node.operands) operand = renamed_[operand];
    const auto found = passages_.find(id);
    if (found == passages_.end()) {
      renamed_[id] = result_.add(std::move(node));
    } else if (node.is(Op::Call)) {
      renamed_[id] = copy_call(std::move(node), found->second);
    } else {
      NodeId& total = totals_[found->second.at(0).total];
      node.operands[0] = total;
      total = result_.add(std::move(node));
    }
  }

  NodeId copy_call(Node node, const Passages& passages) {
    const GraphCall& call = *graph_call_of(node);
    Mask further = Mask::filled(call.result_types().size(), false);
    for (const auto& [index, passage] : passages) {
      if (passage.operand) {
        node.operands[*passage.operand] = totals_[passage.total];
      } else {
        node.operands.push_back(totals_[passage.total]);
        further[index] = true;
      }
    }
    const auto widen = [&] {
      std::vector<Graph> graphs;
      for (const Graph& graph : call.graphs()) {
        graphs.push_back(with_totals(graph, further, graph.input_count));
      }
      return call.with_graphs(std::move(graphs));
    };
    const CallRef adding = further.contains(true)
                               ? *call.derived(key_of(Derivation::WithTotals, further), widen)
                               : node.call();
    const NodeId id = result_.add(Op::Call, CallAttributes{adding}, node.operands);
    for (const auto& [index, passage] : passages) {
      const TensorType& type = adding->result_types()[index];
      totals_[passage.total] =
          result_.add(Node::primitive(Op::Result, ResultAttributes{index, type}, {id}, type));
    }
    return id;
  }

  const Graph& graph_;
  const Mask& summed_;
  std::vector<int> uses_;
  /// Sums and results whose parts go to a total, so that they are no longer computed.
  std::vector<bool> absorbed_;
  /// The terms that are added whole, and the nodes that a total passes through.
  std::multimap<NodeId, int> added_;
  std::map<NodeId, Passages> passages_;

  Graph result_;
  std::vector<NodeId> renamed_;
  std::vector<NodeId> totals_;
};

}  // namespace

Graph with_totals(const Graph& graph, const Mask& summed, int position) {
  return TotalThreader(graph, summed).build(position);
}

}  // namespace tenfold
