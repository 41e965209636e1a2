#include "graph/src/passes/control_flow/extract.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/src/passes/control_flow/invariants.h"
#include "graph/src/passes/control_flow/signature.h"
#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"
#include "graph/src/sizes/graph_sizes.h"

namespace tenfold {
namespace {

/// One of the call's graphs, and how it is being taken apart.
struct Part {
  const Graph& graph;
  std::vector<Invariance> kinds = {};
  /// For each node that does not vary, the same value outside the call.
  std::vector<NodeId> outside = {};
  /// For each node that becomes an input of the new graph, which one; for the others, -1.
  std::vector<NodeId> input = {};
};

class Extractor {
 public:
  Extractor(const GraphCall& call, const std::vector<TensorType>& operand_types,
            const std::vector<Graph>& graphs)
      : call_(call), signature_(signature_of(call)), outer_(graph_of_inputs(operand_types)) {
    for (const Graph& graph : graphs) parts_.push_back({graph});
    for (int input = 0; input < body().input_count; ++input) {
      fixed_.push_back(
          input < signature_.invariants ||
          (signature_.is_carry(input) && body().outputs[input - signature_.invariants] == input));
    }
  }

  Graph run(const std::vector<bool>& used, bool moves_work) && {
    for (Part& part : parts_) copy_invariants(part);
    outer_.outputs.assign(used.size(), -1);
    const std::vector<int> numbers = choose_results(used);

    pass_inputs(0, signature_.first_sequence(), true);
    if (moves_work && !is_cond()) {
      for (Part& part : parts_) pass_moved_work(part);
    }
    const auto invariants = static_cast<int>(arguments_.size());
    pass_inputs(signature_.invariants, signature_.first_sequence(), false);
    const int carries = static_cast<int>(arguments_.size()) - invariants;
    pass_inputs(signature_.first_sequence(), body().input_count, false);

    std::vector<Graph> graphs;
    graphs.reserve(parts_.size());
    for (const Part& part : parts_) {
      graphs.push_back(
          rebuild(part, graphs.size() < signature_.first_body ? std::vector{0} : kept_));
    }
    if (is_cond()) arguments_.insert(arguments_.begin(), 0);
    const NodeIds results =
        outer_.add_call(with_signature(call_, std::move(graphs), invariants, carries), arguments_);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] >= 0) outer_.outputs[i] = results[numbers[i]];
    }
    return remove_dead_code(outer_);
  }

 private:
  bool is_cond() const { return call_.kind() == Call::Kind::Cond; }
  const Graph& body() const { return parts_.back().graph; }
  NodeId operand(int input) const { return signature_.first_operand + input; }

  /// Copies more than is needed, and leaves the rest to the removal of dead code.
  void copy_invariants(Part& part) {
    part.input.assign(part.graph.nodes.size(), -1);
    if (is_cond()) return;
    const bool surely_runs =
        call_.kind() == Call::Kind::Scan &&
        is_less_equal(1, static_cast<const ScanCall&>(call_).form().length) == Truth::Yes;
    part.kinds = find_invariants(part.graph, fixed_, surely_runs);
    part.outside.assign(part.graph.nodes.size(), -1);
    for (NodeId id = 0; id < part.graph.size(); ++id) {
      if (part.kinds[id] == Invariance::Varies) continue;
      Node node = part.graph[id];
      for (NodeId& read : node.operands) read = part.outside[read];
      part.outside[id] = id < part.graph.input_count ? operand(id) : outer_.add(std::move(node));
    }
  }

  /// A node outside the call that has the value of a result, or -1.
  NodeId known_outside(int result, bool is_used) {
    const NodeId output = body().outputs[result];
    if (result < signature_.carries) {
      const int input = signature_.invariants + result;
      return fixed_[input] ? operand(input) : -1;
    }
    const TensorType& type = call_.result_types()[result];
    if (!is_used) return outer_.add(Op::Full, FullAttributes{type, 0}, {});
    if (is_cond()) {
      return output < body().input_count && parts_[0].graph.outputs[result] == output
                 ? operand(output)
                 : -1;
    }
    if (output >= signature_.first_sequence() && output < body().input_count)
      return operand(output);
    const NodeId invariant = parts_.back().outside[output];
    return invariant < 0 ? -1 : broadcast_node(outer_, invariant, type.shape);
  }

  /// For each result, its number in the new call, or -1 if it is known outside.
  std::vector<int> choose_results(const std::vector<bool>& used) {
    std::vector<int> numbers;
    std::map<std::pair<NodeId, NodeId>, int> seen;
    for (int result = 0; result < std::ssize(used); ++result) {
      outer_.outputs[result] = known_outside(result, used[result]);
      int number = outer_.outputs[result] < 0 ? static_cast<int>(kept_.size()) : -1;
      if (number >= 0 && result >= signature_.carries) {
        const std::pair outputs{parts_[0].graph.outputs[result], body().outputs[result]};
        number = seen.try_emplace(outputs, number).first->second;
      }
      if (number == std::ssize(kept_)) kept_.push_back(result);
      numbers.push_back(number);
    }
    return numbers;
  }

  void pass_inputs(int begin, int end, bool fixed) {
    for (int input = begin; input < end; ++input) {
      if (fixed_[input] != fixed) continue;
      for (Part& part : parts_) part.input[input] = static_cast<NodeId>(arguments_.size());
      arguments_.push_back(operand(input));
      types_.push_back(body()[input].type);
    }
  }

  /// Passes in each moved value that the rest of the graph reads.
  void pass_moved_work(Part& part) {
    const Graph& graph = part.graph;
    std::vector<bool> needed(graph.nodes.size());
    for (const NodeId output : graph.outputs) needed[output] = true;
    for (NodeId id = graph.size() - 1; id >= graph.input_count; --id) {
      if (!needed[id] && !graph[id].can_fail()) continue;
      if (part.kinds[id] == Invariance::Moves) {
        part.input[id] = static_cast<NodeId>(arguments_.size());
        arguments_.push_back(part.outside[id]);
        types_.push_back(graph[id].type);
      } else {
        for (const NodeId read : graph[id].operands) needed[read] = true;
      }
    }
  }

  Graph rebuild(const Part& part, const std::vector<int>& outputs) const {
    Graph result = graph_of_inputs(types_);
    inherit_sizes(result, part.graph);
    std::vector<NodeId> renamed = part.input;
    for (NodeId id = 0; id < part.graph.size(); ++id) {
      if (renamed[id] >= 0) continue;
      Node node = part.graph[id];
      for (NodeId& read : node.operands) read = renamed[read];
      renamed[id] = result.add(std::move(node));
    }
    for (const int output : outputs) result.outputs.push_back(renamed[part.graph.outputs[output]]);
    return remove_dead_code(result);
  }

  const GraphCall& call_;
  BodySignature signature_;
  Graph outer_;
  std::vector<Part> parts_;
  /// Which inputs are the same in every iteration.
  std::vector<bool> fixed_;
  /// The old numbers of the new call's results.
  std::vector<int> kept_;
  /// For each input of the new graphs, its type and the node outside that it comes from.
  std::vector<TensorType> types_;
  NodeIds arguments_;
};

}  // namespace

Graph extract_from_call(const GraphCall& call, const std::vector<TensorType>& operand_types,
                        const std::vector<Graph>& graphs, const std::vector<bool>& used,
                        bool moves_work) {
  return Extractor(call, operand_types, graphs).run(used, moves_work);
}

}  // namespace tenfold
