#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tenfold/extension.h"

namespace tenfold::linalg::krylov {

/// When an iteration stops, and what happens if it has not converged by then.
struct Convergence {
  /// Checks the user's options, and fills in the tolerance for this dtype.
  static Convergence from(std::string caller, DType dtype, std::optional<double> tolerance,
                          std::optional<std::int64_t> max_iterations, bool nan_on_failure);

  /// The most steps for a flat vector like this one.
  Dim step_limit(const Tensor& vector) const;

  /// `x`, once the relative `residual` has been found to be within the tolerance, times `slack`.
  Tensor checked(const Tensor& x, const Tensor& residual, double slack = 1) const;

  /// `x`, once `image`, which the operator has made of zeros, has been found to be zeros.
  Tensor if_linear(const Tensor& x, const Tensor& image) const;

  std::string caller;
  double tolerance;
  std::optional<std::int64_t> max_iterations;
  bool nan_on_failure;
  /// What the operator must be, for the error.
  std::string requirement = {};
};

/// The op that throws the error of `checked`, in compiled code too.
const Extension& convergence_check();

}  // namespace tenfold::linalg::krylov
