#include "graph/src/ir/graph.h"

#include <algorithm>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/shape_rules.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {
namespace {

/// Lets a shape rule run on symbolic sizes outside a trace.
class IgnoreConstraints : public Interpreter {
 public:
  Tensor apply(Op op, const Attributes&, const Refs<Tensor>&, TensorType) override {
    fail<InternalError>("a shape rule applied {}", info(op).name);
  }
  void assume(Constraint) override {}
};

}  // namespace

Node Node::input(TensorType type) { return {.kind = Kind::Input, .type = std::move(type)}; }

Node Node::of_constant(Tensor value) {
  TensorType type = type_of(value);
  return {.kind = Kind::Constant, .type = std::move(type), .constant = std::move(value)};
}

Node Node::primitive(Op op, const Attributes& attributes, NodeIds operands, TensorType type) {
  Node node{
      .kind = Kind::Primitive, .type = std::move(type), .op = op, .operands = std::move(operands)};
  if (!std::holds_alternative<NoAttributes>(attributes)) {
    node.shared_attributes = std::make_shared<const Attributes>(attributes);
  }
  return node;
}

const Attributes& Node::attributes() const {
  static const Attributes none;
  return shared_attributes ? *shared_attributes : none;
}

NodeId Graph::add(Node node) {
  // Tracing and every pass come through here.
  if (size() % 256 == 255) check_interrupt();
  nodes.push_back(std::move(node));
  return size() - 1;
}

NodeId Graph::add(Op op, const Attributes& attributes, NodeIds operands) {
  TensorType type = infer_in(*this, op, attributes, operands);
  return add(Node::primitive(op, attributes, std::move(operands), std::move(type)));
}

NodeIds Graph::add_call(const CallRef& call, NodeIds operands) {
  const NodeId id = add(Op::Call, CallAttributes{call}, std::move(operands));
  NodeIds results;
  for (const TensorType& type : call->result_types()) {
    const ResultAttributes which{static_cast<int>(results.size()), type};
    results.push_back(add(Node::primitive(Op::Result, which, {id}, type)));
  }
  return results;
}

std::vector<TensorType> input_types(const Graph& graph) {
  std::vector<TensorType> types;
  types.reserve(graph.input_count);
  for (NodeId id = 0; id < graph.input_count; ++id) types.push_back(graph[id].type);
  return types;
}

std::vector<TensorType> output_types(const Graph& graph) {
  std::vector<TensorType> types;
  types.reserve(graph.outputs.size());
  for (const NodeId output : graph.outputs) types.push_back(graph[output].type);
  return types;
}

TensorType infer_in(const Graph& graph, Op op, const Attributes& attributes,
                    const NodeIds& operands) {
  Refs<TensorType> types;
  for (const NodeId operand : operands) types.push_back(graph[operand].type);
  IgnoreConstraints interpreter;
  const InterpreterScope scope(&interpreter);
  return infer(op, attributes, types);
}

std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> counts(graph.nodes.size());
  std::vector<NodeId> last_reader(graph.nodes.size(), -1);
  const auto count = [&](NodeId operand, NodeId reader) {
    if (std::exchange(last_reader[operand], reader) != reader) ++counts[operand];
  };
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) count(operand, id);
  }
  for (const NodeId output : graph.outputs) count(output, graph.size());
  return counts;
}

bool captures_traced_values(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, &Node::is_capture);
}

}  // namespace tenfold
