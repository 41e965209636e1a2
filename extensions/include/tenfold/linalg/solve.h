#pragma once

#include "tenfold/linalg/factorisations.h"
#include "tenfold/tensor.h"

// `b` is a vector if it has one axis, and else a batch of matrices whose columns are right-hand
// sides. A matrix that is not finite, or has a pivot of zero, is a failure. What is not finite in
// `b` passes into the result.

namespace tenfold::linalg {

/// The x for which a x = b, by LU with partial pivoting.
Tensor solve(const Tensor& a, const Tensor& b, const FailureOptions& options = {});

struct TriangularOptions {
  /// Which triangle of a is read.
  bool lower = false;
  /// Whether its diagonal is taken to be ones, and not read.
  bool unit_diagonal = false;
  /// Whether aᴴ takes the place of a.
  bool adjoint = false;
  /// Whether to solve x a = b.
  bool from_right = false;
  bool nan_on_failure = false;
};

Tensor triangular_solve(const Tensor& a, const Tensor& b, const TriangularOptions& options = {});

}  // namespace tenfold::linalg
