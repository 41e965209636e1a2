#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tenfold/flat_control_flow.h"
#include "tenfold/tensor.h"

namespace tenfold {

struct GradcheckOptions {
  /// Derivatives up to this order are checked, in every mixture of the chosen modes.
  int order = 2;
  /// Whether `jvp` is checked, against central differences.
  bool forward = true;
  /// Whether `vjp` is checked, by <u, J v> = <J^H u, v>. J v comes from `jvp` if that is checked
  /// too, and else from central differences.
  bool reverse = true;
  /// Whether `vmap` is checked, against a loop.
  bool vmap = false;
  /// How far a central difference moves each element, at most. By default it is about 6e-6 in
  /// double precision and 5e-3 in single, and more for an argument whose elements are large.
  std::optional<double> step = {};
  /// The relative error that is allowed, beyond what rounding explains. By default it is 1e-6, or
  /// 1e-2 if an argument or a result has single precision.
  std::optional<double> tolerance = {};
  /// Chooses the random directions. The same seed gives the same check.
  std::uint64_t seed = 0;
};

/// What `gradcheck` is made of, for language bindings. It is not a stable interface.
namespace detail {

/// Throws NumericalError unless the derivatives of `function` are right at `arguments`, of which
/// bools and integers are held constant. `function` is called many times, and never later. `names`
/// has what errors call each argument, such as "tensor 1 of argument 0"; if it is empty, they are
/// "argument 0" and so on.
void gradcheck(const TensorFunction& function, std::span<const Tensor> arguments,
               const GradcheckOptions& options, std::span<const std::string> names = {});

}  // namespace detail
}  // namespace tenfold
