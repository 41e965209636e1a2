#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// A node's place in its graph, which also names the value that it computes.
using NodeId = std::int32_t;
using NodeIds = InlineVector<NodeId>;

/// True of a tensor that a graph cannot freeze: it belongs to an interpreter or to the tape.
inline bool is_captured(const Tensor& x) { return x.is_traced() || is_taped(x); }

struct Node {
  enum class Kind : std::uint8_t { Input, Constant, Primitive };

  Kind kind = Kind::Input;
  TensorType type = {};
  /// Of a Constant: contiguous and never borrowed, or else a capture. See also `erase_devices`.
  Tensor constant = {};
  // The rest describes a Primitive.
  Op op = {};
  NodeIds operands = {};
  /// Shared, since passes copy most nodes unchanged. Null stands for NoAttributes.
  std::shared_ptr<const Attributes> shared_attributes = {};

  static Node input(TensorType type);
  static Node of_constant(Tensor value);
  static Node primitive(Op op, const Attributes& attributes, NodeIds operands, TensorType type);

  bool is_primitive() const { return kind == Kind::Primitive; }
  bool is(Op wanted) const { return is_primitive() && op == wanted; }
  bool is(OpClass wanted) const { return is_primitive() && class_of(op) == wanted; }
  bool is_capture() const { return kind == Kind::Constant && is_captured(constant); }
  bool can_fail() const { return is_primitive() && tenfold::can_fail(op, attributes()); }

  const Attributes& attributes() const;
  template <class T>
  const T& get() const {
    return std::get<T>(attributes());
  }
  /// Of a node whose op is Call.
  const CallRef& call() const { return get<CallAttributes>().call; }

  /// The number of elements, for a static shape.
  std::int64_t size() const { return element_count(type.shape).value(); }
  /// The same for any shape, and what it is likely to be.
  Dim count() const { return element_count(type.shape); }
  std::int64_t likely_size() const { return estimate(count()); }
};

/// A program with no side effects. The inputs are the first nodes, and every node comes after its
/// operands, so a pass is one loop and nothing recurses.
struct Graph {
  std::vector<Node> nodes;
  int input_count = 0;
  std::vector<NodeId> outputs;
  /// What must hold of the symbols. They belong to no node, so no pass can drop one.
  std::vector<Constraint> constraints;
  /// Likely values of its symbols, for a HintScope.
  Substitution hints = {};

  NodeId size() const { return static_cast<NodeId>(nodes.size()); }
  const Node& operator[](NodeId id) const { return nodes[id]; }

  NodeId add(Node node);
  /// Adds a primitive with the type that its shape rule gives.
  NodeId add(Op op, const Attributes& attributes, NodeIds operands);
  /// Adds a call, whose own node is empty and is read only by Result nodes, and gives one of those
  /// for each result.
  NodeIds add_call(const CallRef& call, NodeIds operands);
};

std::vector<TensorType> input_types(const Graph& graph);
std::vector<TensorType> output_types(const Graph& graph);

/// The type that the shape rule gives for these operands of `graph`. Constraints are not recorded,
/// since the tracer has those that the user's program implies.
TensorType infer_in(const Graph& graph, Op op, const Attributes& attributes,
                    const NodeIds& operands);

/// For each node, how many other nodes read it, plus one if it is an output.
std::vector<int> count_readers(const Graph& graph);

/// True if the graph holds a capture, and so means something only where it was traced.
bool captures_traced_values(const Graph& graph);

}  // namespace tenfold
