#include "graph/src/calls/custom_call.h"

#include <utility>

#include "graph/src/sizes/size_reads.h"
#include "graph/src/tracing/replay.h"

namespace tenfold {

CustomCall::CustomCall(TraceFunction function, std::shared_ptr<const CustomRule> rule)
    : GraphCall(Kind::Custom, {}, {}), function_(std::move(function)), rule_(std::move(rule)) {}

CustomCall::CustomCall(Graph body, int captures, std::shared_ptr<const CustomRule> rule)
    : CustomCall(output_types(body), std::move(body), captures, std::move(rule)) {}

CustomCall::CustomCall(std::vector<TensorType> result_types, Graph&& body, int captures,
                       std::shared_ptr<const CustomRule> rule)
    : GraphCall(Kind::Custom, std::move(result_types), only(std::move(body))),
      captures_(captures),
      rule_(std::move(rule)) {}

CallRef CustomCall::with_graphs(std::vector<Graph> graphs) const {
  return std::make_shared<CustomCall>(std::move(graphs[0]), captures_, rule_);
}

Tensors CustomCall::evaluate(std::span<const Tensor> operands) const {
  return is_traced() ? replay(body(), operands) : function_(operands);
}

std::pair<CallRef, Tensors> trace_custom(const CustomCall& call, std::span<const Tensor> operands,
                                         Defer defer) {
  auto [body, all] = lift_captures(trace(
      inputs_like(operands), [&](std::span<const Tensor> x) { return call.evaluate(x); }, defer));
  const auto captures = static_cast<int>(all.size());
  all.insert(all.end(), operands.begin(), operands.end());
  CallRef traced =
      with_sizes_read(std::make_shared<CustomCall>(std::move(body), captures, call.rule()), all);
  return {std::move(traced), std::move(all)};
}

}  // namespace tenfold
