#include "graph/src/ir/check.h"

#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

/// What is wrong with a node, or nothing.
std::string fault_of(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if ((node.kind == Node::Kind::Input) != (id < graph.input_count)) {
    return "the inputs must be the first nodes";
  }
  if (node.kind == Node::Kind::Constant) {
    const bool sound = node.constant.defined() && type_of(node.constant) == node.type &&
                       (node.is_capture() || node.constant.is_contiguous());
    return sound ? "" : "a constant must hold a contiguous value of its type";
  }
  if (!node.is_primitive()) return "";
  for (const NodeId operand : node.operands) {
    if (operand < 0 || operand >= id) return fmt::format("%{} is not defined before it", operand);
  }
  if (!suits(node.op, node.attributes())) return "its attributes are those of another op";
  try {
    const TensorType type = infer_in(graph, node.op, node.attributes(), node.operands);
    if (type == node.type) return "";
    return fmt::format("its type is {}, not {}", to_string(type), to_string(node.type));
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

void check(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const std::string fault = fault_of(graph, id); !fault.empty()) {
      fail<InternalError>("malformed graph at %{}: {}", id, fault);
    }
  }
  for (const NodeId output : graph.outputs) {
    if (output < 0 || output >= graph.size()) {
      fail<InternalError>("malformed graph: the output %{} is not defined", output);
    }
  }
}

}  // namespace tenfold
