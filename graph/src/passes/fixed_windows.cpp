#include "graph/src/passes/fixed_windows.h"

#include <algorithm>
#include <complex>
#include <optional>
#include <vector>

#include "graph/src/ir/check.h"
#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"
#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {
namespace {

/// Each window costs every element of the array a choice.
constexpr int most_in_a_row = 16;

struct Window {
  Shape shape;
  PadAttributes around;
};

/// What a scatter writes, if that is one window at a known place inside the array.
std::optional<Window> fixed_window(const Graph& graph, const Node& node) {
  if (!node.is(Op::Scatter)) return std::nullopt;
  const auto& [numbers, mode] = node.get<ScatterAttributes>();
  const Node& indices = graph[node.operands[1]];
  const Shape& updates = graph[node.operands[2]].type.shape;
  const AxisList& indexed = numbers.scatter_dims_to_operand_dims;
  if (indices.kind != Node::Kind::Constant || indices.size() != std::ssize(indexed) ||
      indexed.empty() || !numbers.input_batching_dims.empty() || !is_static(node.type.shape) ||
      !is_static(updates) || element_count(updates) == 0 ||
      !(is_inexact(node.type.dtype) ||
        (mode == ScatterMode::Set && kind(node.type.dtype) != DTypeKind::Registered))) {
    return std::nullopt;
  }
  const Tensor dense = copy_of(indices.constant);
  const DType dtype = indices.type.dtype;
  Window window;
  for (int axis = 0, next = 0; axis < node.type.rank(); ++axis) {
    const bool is_inserted = numbers.inserted_window_dims.contains(axis);
    const Dim extent = is_inserted ? 1 : updates[numbers.update_window_dims[next++]];
    const auto place = static_cast<std::size_t>(std::ranges::find(indexed, axis) - indexed.begin());
    const std::int64_t start =
        place == indexed.size()
            ? 0
            : load_scalar(TensorImpl::of(dense).data + place * itemsize(dtype), dtype).integer();
    const std::int64_t rest = (node.type.shape[axis] - extent).value();
    if (start < 0 || start > rest) return std::nullopt;
    window.shape.push_back(extent);
    window.around.low.push_back(start);
    window.around.high.push_back(rest - start);
    window.around.interior.push_back(0);
  }
  return window;
}

/// Vectors are whole only on one side of the edges along the last axis.
bool suits_vectors(const Window& window) {
  const std::int64_t low = window.around.low.back().value();
  const std::int64_t high = window.around.high.back().value();
  const std::int64_t inside = window.shape.back().value();
  return 3 * (low + high) <= inside || (std::min(low, high) == 0 && 3 * inside <= low + high);
}

bool computes(const Node& node) {
  return node.is(OpClass::Elementwise) || node.is(OpClass::Reduction);
}

/// True of a slice of a computed value, all of which would be stored for the sake of that slice.
bool is_cut_from_computed(const Graph& graph, NodeId id) {
  if (graph[id].is(Op::Reshape)) id = graph[id].operands[0];
  return graph[id].is(Op::Slice) && graph[graph[id].operands[0]].is(OpClass::Elementwise);
}

/// A large window is always worth it. A small one is, between ops that would otherwise not fuse.
std::vector<bool> choose_scatters(const Graph& graph) {
  std::vector<std::optional<Window>> windows(graph.nodes.size());
  std::vector<bool> gains(graph.nodes.size());
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    std::optional<Window>& window = windows[id] = fixed_window(graph, node);
    if (window && !suits_vectors(*window)) window.reset();
    if (window && is_cut_from_computed(graph, node.operands[2])) gains[id] = true;
    if (window && gains[id]) gains[node.operands[0]] = true;
    if (!computes(node)) continue;
    for (const NodeId operand : node.operands) gains[operand] = true;
  }
  const std::vector<int> readers = count_readers(graph);
  std::vector<int> in_a_row(graph.nodes.size());
  std::vector<bool> chosen(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    for (const NodeId operand : node.operands)
      in_a_row[id] = std::max(in_a_row[id], in_a_row[operand]);
    const std::optional<Window>& window = windows[id];
    if (!window) continue;
    const NodeId array = node.operands[0];
    const bool is_computed = chosen[array] || graph[array].is(Op::Broadcast) ||
                             (graph[array].is(OpClass::Elementwise) && readers[array] == 1);
    chosen[id] = element_count(window->shape).value() > node.size() / 2 ||
                 (is_computed && gains[id] && ++in_a_row[id] <= most_in_a_row);
  }
  return chosen;
}

NodeId as_pads(Graph& graph, const Node& scatter, const Window& window) {
  const DType dtype = scatter.type.dtype;
  const auto padded = [&](NodeId inside, const Scalar& outside, DType type) {
    const NodeId value = graph.add(Node::of_constant(make_scalar(outside, type)));
    return graph.add(Op::Pad, window.around, {inside, value});
  };
  const NodeId array = scatter.operands[0];
  const NodeId updates =
      graph.add(Op::Reshape, ShapeAttributes{window.shape}, {scatter.operands[2]});
  if (scatter.get<ScatterAttributes>().mode == ScatterMode::Add) {
    // Only this zero leaves every number as it is.
    const Scalar zero = is_complex(dtype) ? Scalar(std::complex(-0.0, -0.0)) : Scalar(-0.0);
    return graph.add(Op::Add, {}, {array, padded(updates, zero, dtype)});
  }
  const NodeId inside = graph.add(Op::Full, FullAttributes{{bool_, window.shape}, true}, {});
  return graph.add(Op::Where, {}, {padded(inside, false, bool_), padded(updates, 0, dtype), array});
}

Graph spell_out(const Graph& graph) {
  const std::vector<bool> chosen = choose_scatters(graph);
  if (std::ranges::count(chosen, true) == 0) return graph;
  NodeId original = -1;
  const Graph written = rewrite(graph, [&](Graph& result, const Node& node) {
    std::optional<NodeId> same;
    if (!node.is(Op::Scatter)) return same;
    while (!graph[++original].is(Op::Scatter)) {
    }
    const std::optional<Window> window =
        chosen[original] ? fixed_window(result, node) : std::nullopt;
    if (window) same = as_pads(result, node, *window);
    return same;
  });
  return remove_dead_code(move_views(fold_constants(written)));
}

}  // namespace

Graph spell_out_fixed_windows(const Graph& graph) {
  Graph result = at_every_depth(graph, spell_out);
  check(result);
  return result;
}

}  // namespace tenfold
