#include "autodiff/src/calls/idle_items.h"

#include <algorithm>

#include "autodiff/src/calls/derivation.h"
#include "graph/src/calls/graph_call.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/primitives/devices.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/reductions.h"

namespace tenfold {
namespace {

bool holds_while(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    const GraphCall* const call = graph_call_of(node);
    return call != nullptr && *call->derived(key_of(Derivation::HoldsWhile), [&] {
      return call->kind() == Call::Kind::While || std::ranges::any_of(call->graphs(), holds_while);
    });
  });
}

}  // namespace

bool can_fail_or_hang(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, &Node::can_fail) || holds_while(graph);
}

bool keeps_zero_cotangents(const Graph& graph) {
  return std::ranges::none_of(graph.nodes, [](const Node& node) {
    return node.is(OpClass::Contraction) || node.is(OpClass::Scan) || node.is(OpClass::Composite) ||
           node.is(OpClass::Call) ||
           (node.is(OpClass::Reduction) && is_inexact(node.type.dtype) && node.op != Op::Sum);
  });
}

Tensor select_items(const Tensor& active, const Tensor& if_active, const Tensor& if_idle) {
  Shape shape = Shape::filled(std::max(if_active.ndim(), if_idle.ndim()), 1);
  shape[0] = active.shape()[0];
  return where(reshape(on_device(active, if_active.device()), shape), if_active, if_idle);
}

Tensors imitate_an_active_item(const Tensor& active, std::span<const Tensor> operands,
                               const Mask& batched) {
  Tensors safe(operands.begin(), operands.end());
  if (active.shape()[0] == 0 || !batched.contains(true)) return safe;
  // A batch that may be empty has no first item, so there each item reads for itself.
  const bool may_be_empty = !surely_at_most(1, active.shape()[0]);
  const Tensor first = may_be_empty
                           ? broadcast_to(argmax(pad(active, {{0, 1}})), {active.shape()[0], 1})
                           : reshape(argmax(active), {1});
  const int first_offset = may_be_empty ? 1 : 0;
  for (std::size_t i = 0; i < safe.size(); ++i) {
    if (!batched[i]) continue;
    Shape one_item = safe[i].shape();
    one_item[0] = 1;
    const GatherDimensions dimensions{
        .offset_dims = axis_range(first_offset, first_offset + safe[i].ndim() - 1),
        .collapsed_slice_dims = {0},
        .start_index_map = {0}};
    safe[i] = select_items(
        active, safe[i], gather(safe[i], on_device(first, safe[i].device()), dimensions, one_item));
  }
  return safe;
}

Tensors cut_off_idle_items(const Tensor& active, std::span<const Tensor> operands,
                           const Mask& batched) {
  Tensors safe(operands.begin(), operands.end());
  for (std::size_t i = 0; i < safe.size(); ++i) {
    if (!batched[i] || !is_inexact(safe[i].dtype())) continue;
    safe[i] = select_items(active, safe[i], make_scalar(1, safe[i].dtype()));
  }
  return safe;
}

}  // namespace tenfold
