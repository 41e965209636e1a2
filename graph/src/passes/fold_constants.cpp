#include <optional>

#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/substitution.h"
#include "tenfold/error.h"

namespace tenfold {
namespace {

/// Larger values are cheaper to compute inside a fused kernel than to keep and load.
constexpr std::int64_t largest_folded = 4096;

/// What depends on a symbol is known only if it is empty at every size.
std::optional<NodeId> fold_symbolic(Graph& graph, const Node& node) {
  if (!node.type.shape.contains(0) || node.can_fail()) return std::nullopt;
  const NodeId zero = graph.add(Node::of_constant(make_scalar(false, node.type.dtype)));
  return broadcast_node(graph, zero, node.type.shape);
}

std::optional<NodeId> fold(Graph& graph, const Node& node) {
  if (node.is(Op::Full)) {
    const Tensor value = make_scalar(node.get<FullAttributes>().value, node.type.dtype);
    return broadcast_node(graph, graph.add(Node::of_constant(value)), node.type.shape);
  }
  if (node.is(Op::Call) || node.is(Op::Barrier)) return std::nullopt;
  if (!node.is_primitive() || node.is(Op::ReadSize)) return std::nullopt;
  if (!is_static(node.type.shape) || !is_static(node.attributes()))
    return fold_symbolic(graph, node);
  if (node.is(Op::Size)) {
    return graph.add(
        Node::of_constant(make_scalar(node.get<SizeAttributes>().size.value(), int64)));
  }
  const std::int64_t size = node.size();
  if (size == 0) return graph.add(Node::of_constant(allocate_tensor(node.type)));
  if (node.operands.empty() || size > largest_folded) return std::nullopt;

  Refs<Tensor> operands;
  for (const NodeId operand : node.operands) {
    const Node& source = graph[operand];
    if (source.kind != Node::Kind::Constant || !source.constant.device().is_cpu()) {
      return std::nullopt;
    }
    operands.push_back(source.constant);
  }
  // A broadcast scalar becomes an immediate in a kernel, which beats loading its copies.
  if (node.is(Op::Broadcast) && size > operands[0].size()) return std::nullopt;
  try {
    const Tensor value = evaluate(node.op, node.attributes(), operands, node.type);
    return graph.add(Node::of_constant(node.is(OpClass::View) ? copy_of(value) : value));
  } catch (const IndexError&) {
    // The node may lie in a branch or a loop that never runs, so it fails only when it does.
    return std::nullopt;
  }
}

}  // namespace

Graph fold_constants(const Graph& graph) { return rewrite(graph, fold); }

}  // namespace tenfold
