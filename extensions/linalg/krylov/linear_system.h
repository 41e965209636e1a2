#pragma once

#include <functional>

#include "extensions/linalg/krylov/closed_operator.h"
#include "extensions/linalg/krylov/convergence.h"

namespace tenfold::linalg::krylov {

/// A system whose right-hand side has a length of 1 or 0.
struct Problem {
  LinearOperator a;
  LinearOperator preconditioner;
  Tensor b;
  Tensor start;
  double tolerance;
  Dim step_limit;
};

struct Attempt {
  Tensor x;
  /// |b - a x|.
  Tensor residual;
};

Attempt conjugate_gradients(const Problem& problem);
Attempt restarted_gmres(const Problem& problem, std::int64_t restart);

/// Solves by a method, and is differentiated by solving again.
struct LinearSolver {
  std::function<Attempt(const Problem&)> method;
  Convergence convergence;
  ClosedOperator a;
  ClosedOperator preconditioner = {};

  /// The parameters are those of `a`, and then those of the preconditioner.
  Tensor solve(const Tensor& b, const Tensor& start, std::span<const Tensor> parameters) const;
};

}  // namespace tenfold::linalg::krylov
