#include <cmath>
#include <limits>
#include <optional>

#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"
#include "runtime/src/core/tensor_impl.h"

// Complex arithmetic has few identities: (1 + 0i) * z is NaN in both parts if one part of z is, and
// makes a NaN out of an infinity. So the arithmetic rules are for integers and real floats alone.

namespace tenfold {
namespace {

/// The value of all of a node's elements, if it is one constant, perhaps broadcast.
std::optional<Scalar> uniform_value(const Graph& graph, NodeId id) {
  const Node& node = graph[graph[id].is(Op::Broadcast) ? graph[id].operands[0] : id];
  if (node.kind != Node::Kind::Constant || node.size() != 1) return std::nullopt;
  return node.constant.item();
}

/// True if a node holds `value` throughout; for floats, the sign of a zero counts.
bool holds(const Graph& graph, NodeId id, double value) {
  const std::optional<Scalar> found = uniform_value(graph, id);
  return found && (found->identical(value) || found->identical(static_cast<std::int64_t>(value)));
}

/// x / 2^k is x * 2^-k exactly, as long as 2^-k can be represented.
std::optional<NodeId> multiply_by_reciprocal(Graph& graph, const Node& node) {
  const std::optional<Scalar> divisor = uniform_value(graph, node.operands[1]);
  if (!divisor || divisor->kind() != DTypeKind::Float) return std::nullopt;
  const double value = divisor->inexact().real();
  int exponent = 0;
  if (std::abs(std::frexp(value, &exponent)) != 0.5 ||
      std::abs(exponent) >= -std::numeric_limits<float>::min_exponent) {
    return std::nullopt;
  }
  const NodeId reciprocal = graph.add(Node::of_constant(make_scalar(1 / value, node.type.dtype)));
  return graph.add(Op::Multiply, {}, {node.operands[0], reciprocal});
}

/// BLAS conjugates its operands for nothing.
std::optional<NodeId> absorb_conjugates(Graph& graph, const Node& node) {
  auto attributes = node.get<DotAttributes>();
  NodeIds operands = node.operands;
  for (int side = 0; side < 2; ++side) {
    if (!graph[operands[side]].is(Op::Conj)) continue;
    operands[side] = graph[operands[side]].operands[0];
    bool& conjugate = side == 0 ? attributes.conjugate_lhs : attributes.conjugate_rhs;
    conjugate = !conjugate;
  }
  if (operands == node.operands) return std::nullopt;
  return graph.add(Op::DotGeneral, attributes, operands);
}

/// A node that, broadcast to the shape of `node`, has its value.
std::optional<NodeId> simpler(Graph& graph, const Node& node) {
  const NodeId x = node.operands.front();
  const NodeId y = node.operands.back();
  const auto operand_of = [&](Op op, int which) -> std::optional<NodeId> {
    return graph[x].is(op) ? std::optional(graph[x].operands[which]) : std::nullopt;
  };
  const bool complex_operand = is_complex(graph[x].type.dtype);
  switch (node.op) {
    case Op::Convert:
      if (graph[x].type.dtype == node.type.dtype) return x;
      break;
    case Op::Negative:
    case Op::LogicalNot: return operand_of(node.op, 0);
    case Op::Conj: return complex_operand ? operand_of(Op::Conj, 0) : x;
    case Op::Real: return complex_operand ? operand_of(Op::MakeComplex, 0) : x;
    case Op::Imag: return operand_of(Op::MakeComplex, 1);
    case Op::Add:  // Not +0, since -0 + 0 is +0.
      if (holds(graph, y, -0.0)) return x;
      if (holds(graph, x, -0.0)) return y;
      break;
    case Op::Subtract:
      if (holds(graph, y, 0.0)) return x;
      break;
    case Op::Multiply:
      if (holds(graph, y, 1.0)) return x;
      if (holds(graph, x, 1.0)) return y;
      break;
    case Op::Divide: return holds(graph, y, 1.0) ? x : multiply_by_reciprocal(graph, node);
    case Op::Maximum:
    case Op::Minimum:
    case Op::LogicalAnd:
    case Op::LogicalOr:
      if (x == y) return x;
      break;
    case Op::Where:
      if (node.operands[1] == y) return y;
      if (const auto condition = uniform_value(graph, x)) {
        return condition->integer() != 0 ? node.operands[1] : y;
      }
      break;
    case Op::DotGeneral: return absorb_conjugates(graph, node);
    default: break;
  }
  return std::nullopt;
}

}  // namespace

Graph simplify(const Graph& graph) {
  return rewrite(graph, [](Graph& result, const Node& node) -> std::optional<NodeId> {
    if (node.operands.empty()) return std::nullopt;
    const std::optional<NodeId> found = simpler(result, node);
    if (!found) return std::nullopt;
    return broadcast_node(result, *found, node.type.shape);
  });
}

}  // namespace tenfold
