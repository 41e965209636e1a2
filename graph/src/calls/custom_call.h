#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/src/calls/graph_call.h"
#include "graph/src/tracing/trace.h"

namespace tenfold {

// In these, a tangent or cotangent that is not `defined` is zero.

/// Values and their tangents.
struct Duals {
  Tensors primals;
  Tensors tangents;
};

/// From a cotangent for each result to one for each operand.
using PullbackFunction = std::function<Tensors(std::span<const Tensor> cotangents)>;

/// Results, and the adjoint of their derivative.
struct Pulled {
  Tensors results;
  PullbackFunction pullback;
};

/// A function and the rule that a user has given for its derivative: one of `jvp` and `vjp`.
struct CustomRule {
  std::string name;
  std::function<Duals(std::span<const Tensor> primals, std::span<const Tensor> tangents)> jvp;
  std::function<Pulled(std::span<const Tensor> primals)> vjp;
};

/// A function with a derivative rule of its own. Until a trace meets it, it is a plain callable,
/// which may read concrete values, and it has no graph and no result types.
class CustomCall final : public GraphCall {
 public:
  CustomCall(TraceFunction function, std::shared_ptr<const CustomRule> rule);
  /// The first `captures` operands are what the function captured, which the rule is not given.
  CustomCall(Graph body, int captures, std::shared_ptr<const CustomRule> rule);

  bool is_traced() const { return !graphs().empty(); }
  const Graph& body() const { return graphs()[0]; }
  int captures() const { return captures_; }
  const std::shared_ptr<const CustomRule>& rule() const { return rule_; }

  std::string_view name() const override { return rule_->name; }
  CallRef with_graphs(std::vector<Graph> graphs) const override;
  /// Applies the function, under whatever interpreter is active.
  Tensors evaluate(std::span<const Tensor> operands) const override;

 private:
  CustomCall(std::vector<TensorType> result_types, Graph&& body, int captures,
             std::shared_ptr<const CustomRule> rule);

  TraceFunction function_;
  int captures_ = 0;
  std::shared_ptr<const CustomRule> rule_;
};

/// The call with its function traced, and its operands: what the function captured, and then these.
std::pair<CallRef, Tensors> trace_custom(const CustomCall& call, std::span<const Tensor> operands,
                                         Defer defer = Defer::Nothing);

}  // namespace tenfold
