#include "autodiff/src/modes/tape_node.h"

#include <algorithm>
#include <utility>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/modes/guarded_reads.h"
#include "autodiff/src/rules/small_reads.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/conform.h"

namespace tenfold {
namespace {

thread_local std::uint64_t latest_order = 0;

std::uint64_t next_order(const Few<Edge>& edges) {
  std::uint64_t order = latest_order;
  for (const Edge& edge : edges) {
    if (edge.node != nullptr) order = std::max(order, edge.node->order());
  }
  return latest_order = order + 1;
}

/// Runs a call and its pullback again, on the tape.
Tensors pull_recording(const CallRef& call, std::span<const Tensor> operands, const Mask& wanted,
                       std::span<const Tensor> cotangents) {
  const auto pull = [&](std::span<const Tensor> both) {
    return transform_call(ReverseRequest{call, both.first(operands.size()), wanted})
        .pullback(both.subspan(operands.size()));
  };
  Tensors both(operands.begin(), operands.end());
  both.insert(both.end(), cotangents.begin(), cotangents.end());
  // A value that a user's rule read would be a constant, and the next derivative silently wrong.
  const bool runs_users_rule =
      call->kind() == Call::Kind::Custom || call->kind() == Call::Kind::Extension;
  return runs_users_rule ? run_guarding_reads(pull, both) : pull(both);
}

}  // namespace

Edge edge_to(const Tensor& x) {
  const TensorImpl& impl = TensorImpl::of(x);
  return {static_cast<TapeNode*>(impl.record->for_results()), impl.traced.value};
}

Few<Edge> edges_to(std::span<const Tensor> operands, const Mask& recorded) {
  Few<Edge> edges(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (recorded[i]) edges[i] = edge_to(operands[i]);
  }
  return edges;
}

Dependence find_dependence(const Signature& signature, DType result, const Refs<Tensor>& operands,
                           const Mask& recorded) {
  Dependence dependence{Few<Edge>(operands.size())};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!recorded[i] || !carries_derivative(signature, result, i)) continue;
    dependence.edges[i] = edge_to(operands[i]);
    dependence.any = true;
    const Reads needed = reads(signature, i);
    dependence.reads.operands |= needed.operands;
    dependence.reads.result = dependence.reads.result || needed.result;
  }
  return dependence;
}

TapeNode::TapeNode(Few<Edge> edges, int result_count)
    : edges_(std::move(edges)), order_(next_order(edges_)), result_count_(result_count) {}

Mask TapeNode::wanted() const {
  Mask mask;
  for (const Edge& edge : edges_) mask.push_back(edge.node != nullptr);
  return mask;
}

void TapeNode::mark_freed() {
  const std::scoped_lock lock(mutex_);
  freed_ = true;
}

void TapeNode::throw_freed() {
  fail<ArgumentError>(
      "backward: an earlier backward, even one that failed, has freed this part of the tape; pass "
      "retain_graph to that one, or compute the tensor again");
}

OpNode::OpNode(const Signature& signature, Few<Edge> edges, Saved saved)
    : TapeNode(std::move(edges)),
      op_(signature.op),
      is_small_read_(is_small_read(signature)),
      saves_values_(saved.result.defined() ||
                    std::ranges::any_of(saved.operands, &Tensor::defined)),
      saved_(std::move(saved)) {
  if (!std::holds_alternative<NoAttributes>(signature.attributes)) {
    attributes_ = std::make_unique<const Attributes>(signature.attributes);
  }
  types_.reserve(signature.types.size());
  for (const TensorType& type : signature.types) types_.push_back(type);
}

void OpNode::pull(std::span<const Tensor> of_results, std::span<Tensor> of_operands,
                  const SweepOptions& options) {
  // A node with nothing to free stays usable, so a view of a leaf can serve many steps of training.
  Saved saved = take(saved_, saves_values_ && !options.retain);
  if (options.differentiable && saved.result.defined()) {
    saved.result = with_record(std::move(saved.result), this);
  }
  static const Attributes none;
  const Refs<TensorType> types = std::span(types_.data(), types_.size());
  const Refs<Tensor> operands = std::span(saved.operands.data(), saved.operands.size());
  const Application use{{op_, attributes_ ? *attributes_ : none, types}, operands, saved.result};
  if (of_operands[0].defined()) {
    add_read_back(use, of_results[0], of_operands[0]);
  } else {
    pull_back(use, of_results[0], wanted(), of_operands);
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!of_operands[i].defined() || type_of(of_operands[i]) == types[i]) continue;
    ensure(!is_static(types[i].shape) || !is_static(of_operands[i].shape()),
           "a cotangent has the type of its value");
    of_operands[i] = conformed(std::move(of_operands[i]), types[i].shape);
  }
}

CallNode::CallNode(Few<Edge> edges, int result_count, Saved saved)
    : TapeNode(std::move(edges), result_count),
      saved_(std::make_shared<const Saved>(std::move(saved))) {}

void CallNode::pull(std::span<const Tensor> of_results, std::span<Tensor> of_operands,
                    const SweepOptions& options) {
  const std::shared_ptr<const Saved> saved = take(saved_, !options.retain);
  Tensors cotangents = options.differentiable
                           ? pull_recording(saved->call, saved->operands, wanted(), of_results)
                           : saved->pullback(of_results);
  ensure(cotangents.size() == of_operands.size(), "a pullback gives one cotangent an operand");
  std::ranges::move(cotangents, of_operands.begin());
}

}  // namespace tenfold
