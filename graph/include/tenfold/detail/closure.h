#pragma once

#include <span>
#include <vector>

#include "tenfold/detail/flat_control_flow.h"

/// For functions that take a callback and have a custom rule, which may run after the callback's
/// captures have gone. It is not a stable interface.
namespace tenfold::detail {

struct ClosedFunction {
  /// It takes the captures and then the arguments, and owns all else that it refers to.
  TensorFunction function;
  /// Those that belong to a transform or are on the tape. Others are frozen in the function.
  std::vector<Tensor> captures;
};

/// Traces `function`, once, for arguments of the types of these.
ClosedFunction close_over_captures(const TensorFunction& function,
                                   std::span<const Tensor> arguments);

}  // namespace tenfold::detail
