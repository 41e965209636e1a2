#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/gradcheck_options.h"
#include "tenfold/tensor.h"

/// What `gradcheck` is made of, for language bindings. It is not a stable interface.
namespace tenfold::detail {

/// Throws NumericalError unless the derivatives of `function` are right at `arguments`, of which
/// bools and integers are held constant. `function` is called many times, and never later. `names`
/// has what errors call each argument, such as "tensor 1 of argument 0"; if it is empty, they are
/// "argument 0" and so on.
void gradcheck(const TensorFunction& function, std::span<const Tensor> arguments,
               const GradcheckOptions& options, std::span<const std::string> names = {});

}  // namespace tenfold::detail
