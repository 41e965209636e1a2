#include "graph/src/ir/check.h"

#include <algorithm>
#include <string>
#include <unordered_set>
#include <vector>

#include "graph/src/calls/control_flow_calls.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

std::vector<TensorType> operand_types(const GraphCall& call) {
  if (call.kind() == Call::Kind::Scan) {
    return scan_operand_types(call.graphs()[0], static_cast<const ScanCall&>(call).form());
  }
  std::vector<TensorType> types = input_types(call.graphs()[0]);
  if (call.kind() == Call::Kind::Cond) types.insert(types.begin(), TensorType{bool_});
  return types;
}

std::string fault_of_call(const Graph& graph, const Node& node, const GraphCall& call) {
  if (call.graphs().empty()) return "its function has not been traced";
  if (std::ranges::any_of(call.graphs(), captures_traced_values)) return "its graphs capture";
  std::vector<TensorType> types = operand_types(call);
  if (types.size() != node.operands.size()) {
    return fmt::format("it has {} operands, not {}", node.operands.size(), types.size());
  }
  // A predicate may be on any device.
  if (call.kind() == Call::Kind::Cond) types[0].device = graph[node.operands[0]].type.device;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (graph[node.operands[i]].type == types[i]) continue;
    return fmt::format("its operand %{} must be {}", node.operands[i], to_string(types[i]));
  }
  return "";
}

std::string fault_of_result(const Graph& graph, const Node& node) {
  if (node.operands.size() != 1 || !graph[node.operands[0]].is(Op::Call)) {
    return "a result must read one call";
  }
  const std::vector<TensorType>& types = graph[node.operands[0]].call()->result_types();
  const int index = node.get<ResultAttributes>().index;
  const bool sound = index >= 0 && index < std::ssize(types) && types[index] == node.type;
  return sound ? "" : fmt::format("its call has no result {} of this type", index);
}

/// What is wrong with a node, or nothing.
std::string fault_of(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if ((node.kind == Node::Kind::Input) != (id < graph.input_count)) {
    return "the inputs must be the first nodes";
  }
  if (node.kind == Node::Kind::Constant) {
    const bool sound = node.constant.defined() && node.constant.dtype() == node.type.dtype &&
                       node.constant.shape() == node.type.shape &&
                       (node.is_capture() || node.constant.is_contiguous());
    return sound ? "" : "a constant must hold a contiguous value of its type";
  }
  if (!node.is_primitive()) return "";
  for (const NodeId operand : node.operands) {
    if (operand < 0 || operand >= id) return fmt::format("%{} is not defined before it", operand);
    if (graph[operand].is(Op::Call) && !node.is(Op::Result)) return "only a result may read a call";
  }
  if (!suits(node.op, node.attributes())) return "its attributes are those of another op";
  if (node.is(Op::Result)) return fault_of_result(graph, node);
  if (const GraphCall* const call = graph_call_of(node)) return fault_of_call(graph, node, *call);
  try {
    const TensorType type = infer_in(graph, node.op, node.attributes(), node.operands);
    if (type == node.type) return "";
    return fmt::format("its type is {}, not {}", to_string(type), to_string(node.type));
  } catch (const Error& error) {
    return error.what();
  }
}

void check(const Graph& graph, std::unordered_set<const GraphCall*>& checked) {
  check_own_nodes(graph);
  for (const Node& node : graph.nodes) {
    const GraphCall* const call = graph_call_of(node);
    if (call == nullptr || !checked.insert(call).second) continue;
    for (const Graph& inner : call->graphs()) check(inner, checked);
  }
}

}  // namespace

void check_own_nodes(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const std::string fault = fault_of(graph, id); !fault.empty()) {
      fail<InternalError>("malformed graph at %{}: {}", id, fault);
    }
  }
  for (const NodeId output : graph.outputs) {
    if (output < 0 || output >= graph.size() || graph[output].is(Op::Call)) {
      fail<InternalError>("malformed graph: the output %{} is not defined", output);
    }
  }
}

void check(const Graph& graph) {
  std::unordered_set<const GraphCall*> checked;
  check(graph, checked);
}

}  // namespace tenfold
