#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/src/passes/control_flow/signature.h"
#include "graph/src/passes/passes.h"

// Liveness spreads through the whole nest from one work list, so the fixed point of every loop's
// carries costs one visit to each node. A call that several nodes share keeps what any one needs.

namespace tenfold {
namespace {

struct LiveCall;

struct LiveGraph {
  const Graph* graph;
  /// Null for the outermost graph.
  LiveCall* owner;
  std::vector<bool> nodes = std::vector<bool>(graph->nodes.size());
};

struct Place {
  LiveGraph* graph;
  NodeId id;

  const Node& node() const { return (*graph->graph)[id]; }
  Place operand(int i) const { return {graph, node().operands[i]}; }
};

struct LiveCall {
  BodySignature signature;
  std::vector<LiveGraph> graphs;
  std::vector<bool> inputs;
  std::vector<bool> results;
  /// The live nodes that make this call.
  std::vector<Place> sites;
  CallRef pruned;
  /// The new number of each live result.
  std::vector<int> result_numbers;
};

class Pruner {
 public:
  Graph run(const Graph& graph) {
    LiveGraph root{&graph, nullptr};
    mark_fallible(root);
    for (const NodeId output : graph.outputs) mark({&root, output});
    while (!work_.empty()) {
      const Place place = work_.back();
      work_.pop_back();
      visit(place);
    }
    return rebuild(root, std::vector<bool>(graph.input_count, true),
                   std::vector<bool>(graph.outputs.size(), true));
  }

 private:
  void mark(Place place) {
    if (place.graph->nodes[place.id]) return;
    place.graph->nodes[place.id] = true;
    work_.push_back(place);
  }

  void mark_fallible(LiveGraph& live) {
    for (NodeId id = 0; id < live.graph->size(); ++id) {
      if ((*live.graph)[id].can_fail()) mark({&live, id});
    }
  }

  void mark_input(LiveCall& call, int input) {
    if (call.inputs[input]) return;
    call.inputs[input] = true;
    for (const Place site : call.sites) mark(site.operand(call.signature.first_operand + input));
    if (call.signature.is_carry(input)) mark_result(call, input - call.signature.invariants);
  }

  void mark_result(LiveCall& call, int result) {
    if (call.results[result]) return;
    call.results[result] = true;
    for (std::size_t i = call.signature.first_body; i < call.graphs.size(); ++i) {
      mark({&call.graphs[i], call.graphs[i].graph->outputs[result]});
    }
    if (result < call.signature.carries) mark_input(call, call.signature.invariants + result);
  }

  LiveCall& enter(const GraphCall& call) {
    const auto [entry, is_new] = calls_.try_emplace(&call);
    LiveCall& live = entry->second;
    if (!is_new) return live;
    live.signature = signature_of(call);
    live.inputs.resize(call.graphs()[0].input_count);
    live.results.resize(call.result_types().size());
    for (const Graph& graph : call.graphs()) live.graphs.push_back({&graph, &live});
    for (LiveGraph& graph : live.graphs) mark_fallible(graph);
    if (live.signature.first_body > 0) mark({live.graphs.data(), call.graphs()[0].outputs[0]});
    return live;
  }

  void visit(Place place) {
    const Node& node = place.node();
    if (node.kind == Node::Kind::Input && place.graph->owner != nullptr) {
      mark_input(*place.graph->owner, place.id);
    }
    if (node.is(Op::Result)) {
      if (const GraphCall* const call = control_flow_of(place.operand(0).node())) {
        mark_result(enter(*call), node.get<ResultAttributes>().index);
      }
    }
    LiveCall* const call =
        control_flow_of(node) == nullptr ? nullptr : &enter(*control_flow_of(node));
    if (call != nullptr) call->sites.push_back(place);
    for (int i = 0; i < std::ssize(node.operands); ++i) {
      if (call == nullptr || needs_operand(*call, i)) mark(place.operand(i));
    }
  }

  static bool needs_operand(const LiveCall& call, int operand) {
    const int input = operand - call.signature.first_operand;
    return input < 0 || call.inputs[input];
  }

  const LiveCall& prune(const GraphCall& call) {
    LiveCall& live = calls_.at(&call);
    if (live.pruned) return live;
    std::vector<Graph> graphs;
    for (const LiveGraph& graph : live.graphs) {
      const bool is_body = graphs.size() >= live.signature.first_body;
      graphs.push_back(rebuild(graph, live.inputs, is_body ? live.results : std::vector{true}));
    }
    const auto kept_before = [&](int input) {
      return static_cast<int>(std::count(live.inputs.begin(), live.inputs.begin() + input, true));
    };
    const int invariants = kept_before(live.signature.invariants);
    live.pruned = with_signature(call, std::move(graphs), invariants,
                                 kept_before(live.signature.first_sequence()) - invariants);
    int number = 0;
    for (const bool kept : live.results) live.result_numbers.push_back(kept ? number++ : -1);
    return live;
  }

  /// Gives `node`, which is still in terms of `graph`, the pruned call or the result's new number.
  Node adapt(const Graph& graph, const Node& node) {
    if (const GraphCall* const call = control_flow_of(node)) {
      const LiveCall& live = prune(*call);
      NodeIds operands;
      for (int i = 0; i < std::ssize(node.operands); ++i) {
        if (needs_operand(live, i)) operands.push_back(node.operands[i]);
      }
      return Node::primitive(Op::Call, CallAttributes{live.pruned}, operands, node.type);
    }
    const GraphCall* const call =
        node.is(Op::Result) ? control_flow_of(graph[node.operands[0]]) : nullptr;
    if (call == nullptr) return node;
    const int number = prune(*call).result_numbers[node.get<ResultAttributes>().index];
    return Node::primitive(Op::Result, ResultAttributes{number, node.type}, node.operands,
                           node.type);
  }

  Graph rebuild(const LiveGraph& live, const std::vector<bool>& inputs,
                const std::vector<bool>& outputs) {
    const Graph& graph = *live.graph;
    Graph result{.input_count = static_cast<int>(std::count(inputs.begin(), inputs.end(), true)),
                 .constraints = graph.constraints,
                 .hints = graph.hints};
    std::vector<NodeId> renamed(graph.nodes.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (!(id < graph.input_count ? inputs[id] : live.nodes[id])) continue;
      Node node = adapt(graph, graph[id]);
      for (NodeId& operand : node.operands) operand = renamed[operand];
      renamed[id] = result.add(std::move(node));
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i]) result.outputs.push_back(renamed[graph.outputs[i]]);
    }
    return result;
  }

  std::unordered_map<const GraphCall*, LiveCall> calls_;
  std::vector<Place> work_;
};

}  // namespace

Graph prune_control_flow(const Graph& graph) {
  return has_control_flow(graph) ? Pruner().run(graph) : graph;
}

}  // namespace tenfold
