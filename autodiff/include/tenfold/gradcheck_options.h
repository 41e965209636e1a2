#pragma once

#include <cstdint>
#include <optional>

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

}  // namespace tenfold
