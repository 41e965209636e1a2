#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "autodiff/src/calls/call_rules.h"

namespace tenfold {

struct Backward {
  /// From the residuals and the cotangents that are given, to a cotangent for each operand.
  std::function<Tensors(Tensors residuals, std::span<const Tensor> given)> run;
  /// The memory that `run` holds.
  std::size_t bytes = 0;
};

/// Reverse mode on a call, for one set of wanted operands.
struct ReversePlan {
  /// It gives the call's results and then the residuals that are stored. Null is the call itself.
  CallRef forward;
  Mask active;
  /// Where each residual is among the operands and then the results of `forward`.
  std::vector<int> places;
  /// Is asked once for each set of active results that are given cotangents.
  std::function<Backward(const Mask& given)> derive_backward;
  /// The memory that `derive_backward` holds.
  std::size_t bytes = 0;
  /// As in a DerivedCall.
  std::vector<Constraint> conditions = {};
};

/// The reverse rule of a call that has graphs. `make_plan` runs only if the call keeps no plan for
/// these wanted operands.
Linearised follow_plan(const GraphCall& call, const ReverseRequest& request,
                       const std::function<ReversePlan()>& make_plan);

/// For a call that takes the residuals and then the cotangents, and gives those of the `reached`
/// operands.
Backward backward_by(CallRef call, Mask reached);

}  // namespace tenfold
