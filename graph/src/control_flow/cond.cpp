#include <memory>
#include <utility>
#include <vector>

#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/control_flow/captures.h"
#include "graph/src/sizes/graph_sizes.h"
#include "graph/src/sizes/size_reads.h"
#include "graph/src/tracing/replay.h"
#include "graph/src/tracing/trace.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

Tensor as_bool(const Operand& predicate) {
  if (!shape_of_operand(predicate).empty()) {
    fail<ShapeError>(
        "cond: the predicate must be a scalar, but has shape {}; reduce it with any() or all(), or "
        "use where() to choose element by element",
        shape_of_operand(predicate));
  }
  if (!predicate.is_tensor()) return make_scalar(predicate.scalar(), bool_);
  return astype(predicate.tensor(), bool_);
}

struct Branch {
  Graph graph;
  /// Stand-ins that are no longer running, which tell the type and weakness of each result.
  Tensors results;
};

Branch trace_branch(const TraceFunction& function, std::span<const Tensor> operands) {
  Branch branch;
  branch.graph = trace(
      inputs_like(operands),
      [&](std::span<const Tensor> x) { return branch.results = function(x); }, Defer::Arithmetic);
  refuse_size_reads("cond", branch.graph);
  return branch;
}

/// Moves a result of rank 0 from the CPU to the device that it has in the other branch.
void reconcile_devices(Graph& if_true, Graph& if_false, std::size_t result) {
  const TensorType a = if_true[if_true.outputs[result]].type;
  const TensorType b = if_false[if_false.outputs[result]].type;
  if (a.device == b.device) return;
  if (!mixes_anywhere(a) && !mixes_anywhere(b)) {
    fail<DeviceError>(
        "cond: result {} is on {} in the true branch but on {} in the false branch; both branches "
        "must give the same devices, so move one with to()",
        result, a.device, b.device);
  }
  Graph& graph = mixes_anywhere(a) ? if_true : if_false;
  const TransferAttributes to{mixes_anywhere(a) ? b.device : a.device};
  graph.outputs[result] = graph.add(Op::Transfer, to, {graph.outputs[result]});
}

/// Gives each weak result the dtype of the other branch's, and checks that they then agree.
void reconcile(Branch& if_true, Branch& if_false) {
  if (if_true.results.size() != if_false.results.size()) {
    fail<ArgumentError>(
        "cond: the true branch gives {} tensors but the false branch gives {}; both must give the "
        "same structure",
        if_true.results.size(), if_false.results.size());
  }
  for (std::size_t i = 0; i < if_true.results.size(); ++i) {
    const Tensor& a = if_true.results[i];
    const Tensor& b = if_false.results[i];
    if (!assume_same_shape("cond", a.shape(), b.shape())) {
      fail<ShapeError>(
          "cond: result {} has shape {} in the true branch but {} in the false branch; both "
          "branches must give the same shapes, so pad or broadcast one of them",
          i, a.shape(), b.shape());
    }
    if_false.graph.outputs[i] =
        conformed_node(if_false.graph, if_false.graph.outputs[i], a.shape());
    const DType dtype = promoted_dtype({Operand(a), Operand(b)});
    for (Branch* const branch : {&if_true, &if_false}) {
      const Tensor& result = branch->results[i];
      if (result.dtype() == dtype) continue;
      if (!result.is_weak()) {
        fail<DTypeError>(
            "cond: result {} is {} in the true branch but {} in the false branch; both branches "
            "must give the same dtypes, so convert one with astype",
            i, a.dtype(), b.dtype());
      }
      if (!result.is_traced()) check_fits("cond", result.item(), dtype);
      Graph& graph = branch->graph;
      graph.outputs[i] = graph.add(Op::Convert, ConvertAttributes{dtype}, {graph.outputs[i]});
    }
    reconcile_devices(if_true.graph, if_false.graph, i);
  }
}

}  // namespace

Tensors detail::cond(const Operand& predicate, const TensorFunction& if_true,
                     const TensorFunction& if_false, std::span<const Tensor> operands) {
  const Tensor choice = as_bool(predicate);
  Branch yes = trace_branch(if_true, operands);
  Branch no = trace_branch(if_false, operands);
  reconcile(yes, no);
  if (!choice.is_traced()) {
    const bool is_true = choice.item<bool>();
    keep_constraints((is_true ? no : yes).graph);
    return as_results(replay((is_true ? yes : no).graph, operands));
  }
  std::vector<Graph> branches = only(std::move(no.graph));
  branches.push_back(std::move(yes.graph));
  Tensors all = lift_shared_captures(branches, operands);
  all.insert(all.begin(), choice);
  return bind_call(std::make_shared<CondCall>(std::move(branches)), all);
}

}  // namespace tenfold
