#include "graph/src/passes/tiny_graphs.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "graph/src/ir/check.h"
#include "graph/src/passes/contractions/sum_of_products.h"
#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"

namespace tenfold {
namespace {

constexpr std::int64_t most_elements = 1024;
constexpr NodeId most_nodes = 1000;
/// Each takes a pipeline to compile, and each element of a scatter's updates takes several nodes.
constexpr int most_contractions = 16;
constexpr std::int64_t most_updates = 32;

/// Applies the elements of a scatter's updates one by one, each as a choice over the whole array.
class ScatterWriter {
 public:
  ScatterWriter(Graph& graph, const Node& scatter)
      : graph_(graph),
        scatter_(scatter),
        numbers_(scatter.get<ScatterAttributes>().dimensions),
        shape_(scatter.type.shape),
        index_dtype_(graph[scatter.operands[1]].type.dtype) {}

  NodeId run() {
    const Shape extents = graph_[scatter_.operands[2]].type.shape;
    const bool adds = scatter_.get<ScatterAttributes>().mode == ScatterMode::Add;
    // Updates apply in the order of their indices, so the window's axes run fastest.
    AxisList order;
    for (int axis = 0; axis < std::ssize(extents); ++axis) {
      if (!numbers_.update_window_dims.contains(axis)) order.push_back(axis);
    }
    const AxisList batch_axes = order;
    for (const int axis : numbers_.update_window_dims) order.push_back(axis);

    NodeId result = scatter_.operands[0];
    for (std::int64_t flat = 0; flat < element_count(extents).value(); ++flat) {
      Shape position = extents;
      Dim rest = flat;
      for (std::size_t i = order.size(); i-- > 0; rest = rest / extents[order[i]]) {
        position[order[i]] = rest % extents[order[i]];
      }
      NodeId value = element(scatter_.operands[2], position);
      if (adds) value = apply(Op::Add, {result, value});
      result = apply(Op::Where, {landing(position, batch_axes), value, result});
    }
    return result;
  }

 private:
  NodeId apply(Op op, NodeIds operands) {
    return graph_.add(op, NoAttributes{}, std::move(operands));
  }

  NodeId element(NodeId id, const Shape& position) {
    const std::size_t rank = position.size();
    const SliceAttributes one{position, Strides::filled(rank, 1), Shape::filled(rank, 1)};
    return graph_.add(Op::Reshape, ShapeAttributes{}, {graph_.add(Op::Slice, one, {id})});
  }

  NodeId full(DType dtype, const Scalar& value) {
    return graph_.add(Op::Full, FullAttributes{{dtype, shape_}, value}, {});
  }

  /// True where the element of the updates at `position` lands, if it lands anywhere.
  NodeId landing(const Shape& position, const AxisList& batch_axes) {
    Shape batch;
    for (const int axis : batch_axes) batch.push_back(position[axis]);
    std::optional<NodeId> mask;
    for (int axis = 0, window = 0; axis < std::ssize(shape_); ++axis) {
      Dim offset = 0;
      if (const int i = place_of(axis, numbers_.input_batching_dims); i >= 0) {
        offset = batch[numbers_.scatter_indices_batching_dims[i]];
      } else if (!numbers_.inserted_window_dims.contains(axis)) {
        offset = position[numbers_.update_window_dims[window++]];
      }
      // Subtracting from the small side keeps a huge start from overflowing.
      const NodeId counter = graph_.add(Op::Iota, IotaAttributes{{index_dtype_, shape_}, axis}, {});
      const NodeId wanted = apply(Op::Subtract, {counter, full(index_dtype_, offset.value())});
      const NodeId hit = apply(Op::Equal, {wanted, start(axis, batch)});
      mask = mask ? apply(Op::LogicalAnd, {*mask, hit}) : hit;
    }
    return mask ? *mask : full(bool_, true);
  }

  NodeId start(int axis, Shape batch) {
    const int component = place_of(axis, numbers_.scatter_dims_to_operand_dims);
    if (component < 0) return full(index_dtype_, 0);
    batch.push_back(component);
    return element(scatter_.operands[1], batch);
  }

  static int place_of(int axis, const AxisList& axes) {
    const auto* const found = std::ranges::find(axes, axis);
    return found == axes.end() ? -1 : static_cast<int>(found - axes.begin());
  }

  Graph& graph_;
  const Node& scatter_;
  const ScatterDimensions& numbers_;
  const Shape& shape_;
  DType index_dtype_;
};

bool is_tiny_dot(const Graph& graph, const Node& node) {
  return node.is(Op::DotGeneral) &&
         element_count(shape_of_products(graph, node)).value() <= most_elements;
}

/// The elements that a scatter writes if it is tiny, and else 0.
std::int64_t tiny_updates(const Graph& graph, const Node& node) {
  if (!node.is(Op::Scatter) || !is_inexact(node.type.dtype)) return 0;
  // An argument or a carry can be updated in place, in the time that a choice takes for so many.
  constexpr std::int64_t longest_rewritten = 256;
  if (node.operands[0] < graph.input_count && node.size() > longest_rewritten) return 0;
  const std::int64_t count = graph[node.operands[2]].size();
  return count * node.size() <= most_elements ? count : 0;
}

Graph spell_out(const Graph& graph) {
  if (!is_tiny(graph)) return graph;
  int steps = 0;
  int dots = 0;
  std::int64_t updates = 0;
  for (const Node& node : graph.nodes) {
    steps += node.is_primitive() && !node.is(OpClass::View) && !node.is(OpClass::Call) ? 1 : 0;
    dots += is_tiny_dot(graph, node) ? 1 : 0;
    updates += tiny_updates(graph, node);
  }
  const bool writes_dots = dots > 0 && dots <= most_contractions;
  const bool writes_scatters = updates > 0 && updates <= most_updates;
  // One op is one step as it is, with nothing to compile.
  if (steps < 2 || !(writes_dots || writes_scatters)) return graph;
  const Graph written = rewrite(graph, [&](Graph& result, const Node& node) {
    std::optional<NodeId> same;
    if (writes_dots && is_tiny_dot(result, node)) same = sum_of_products(result, node);
    if (writes_scatters && tiny_updates(result, node) > 0) same = ScatterWriter(result, node).run();
    return same;
  });
  return remove_dead_code(move_views(simplify(fold_constants(written))));
}

}  // namespace

bool is_tiny(const Graph& graph) {
  return graph.size() <= most_nodes && std::ranges::all_of(graph.nodes, [](const Node& node) {
           return is_static(node.type.shape) && node.size() <= most_elements;
         });
}

Graph spell_out_tiny_graphs(const Graph& graph) {
  Graph result = at_every_depth(graph, spell_out);
  check(result);
  return result;
}

}  // namespace tenfold
