#include "autodiff/src/calls/reach.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "autodiff/src/calls/derivation.h"
#include "autodiff/src/calls/masks.h"
#include "autodiff/src/rules/rules.h"
#include "graph/src/calls/control_flow_calls.h"

namespace tenfold {
namespace {

Mask every_result(const Call& call, Flow flow) {
  Mask results;
  for (const TensorType& type : call.result_types()) {
    results.push_back(flow == Flow::Batch || is_inexact(type.dtype));
  }
  return results;
}

bool flows_through(const Graph& graph, const Node& node, const Mask& operands, Flow flow) {
  if (flow == Flow::Batch) return true;
  Refs<TensorType> types;
  for (const NodeId operand : node.operands) types.push_back(graph[operand].type);
  const Signature signature{node.op, node.attributes(), types};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] && carries_derivative(signature, node.type.dtype, i)) return true;
  }
  return false;
}

Reach around_loop(const Graph& body, int invariants, int carries, const Mask& operands, Flow flow) {
  Reach reach{operands, {}};
  for (bool grew = true; grew;) {
    grew = false;
    reach.results = find_reach(body, reach.operands, flow);
    for (int i = 0; i < carries; ++i) {
      bool& carry = reach.operands[invariants + i];
      grew = grew || (reach.results[i] && !carry);
      carry = reach.results[i] = carry || reach.results[i];
    }
  }
  return reach;
}

Reach through(const CondCall& call, const Mask& operands, Flow flow) {
  if (operands[0]) return {operands, every_result(call, flow)};
  const Mask inputs = part(operands, 1);
  return {operands, either(find_reach(call.branch(false), inputs, flow),
                           find_reach(call.branch(true), inputs, flow))};
}

Reach through(const WhileCall& call, const Mask& operands, Flow flow) {
  Reach reach = around_loop(call.body(), call.invariants(), call.carries(), operands, flow);
  // Items that stop at different steps differ in every carry.
  if (flow == Flow::Batch && find_reach(call.condition(), reach.operands, flow)[0]) {
    std::fill(reach.operands.begin() + call.invariants(), reach.operands.end(), true);
    reach.results = every_result(call, flow);
  }
  return reach;
}

Reach by_kind(const GraphCall& call, const Mask& operands, Flow flow) {
  switch (call.kind()) {
    case Call::Kind::Jit:
    case Call::Kind::Checkpoint: return {operands, find_reach(call.graphs()[0], operands, flow)};
    case Call::Kind::Cond: return through(static_cast<const CondCall&>(call), operands, flow);
    case Call::Kind::While: return through(static_cast<const WhileCall&>(call), operands, flow);
    case Call::Kind::Scan: {
      const ScanForm& form = static_cast<const ScanCall&>(call).form();
      return around_loop(call.graphs()[0], form.invariants, form.carries, operands, flow);
    }
    case Call::Kind::Custom:
    case Call::Kind::Extension: break;
  }
  return {operands, every_result(call, flow)};
}

}  // namespace

Mask find_reach(const Graph& graph, const Mask& inputs, Flow flow) {
  std::vector<bool> reached(inputs.begin(), inputs.end());
  reached.resize(graph.nodes.size());
  std::unordered_map<NodeId, Mask> call_results;
  for (NodeId id = graph.input_count; id < graph.size(); ++id) {
    const Node& node = graph[id];
    Mask operands;
    for (const NodeId operand : node.operands) operands.push_back(reached[operand]);
    if (!operands.contains(true)) continue;
    if (node.is(Op::Call)) {
      const GraphCall* const call = graph_call_of(node);
      call_results[id] = call != nullptr ? find_reach(*call, operands, flow).results
                                         : every_result(*node.call(), flow);
      reached[id] = true;
    } else if (node.is(Op::Result)) {
      reached[id] = call_results[node.operands[0]][node.get<ResultAttributes>().index];
    } else {
      reached[id] = flows_through(graph, node, operands, flow);
    }
  }
  Mask outputs;
  for (const NodeId output : graph.outputs) outputs.push_back(reached[output]);
  return outputs;
}

Reach find_reach(const GraphCall& call, const Mask& operands, Flow flow) {
  const auto derivation =
      flow == Flow::Batch ? Derivation::BatchReach : Derivation::DerivativeReach;
  return *call.derived(key_of(derivation, operands), [&] { return by_kind(call, operands, flow); });
}

}  // namespace tenfold
