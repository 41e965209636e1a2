#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>

#include "tenfold/tensor.h"
#include "tenfold/tree.h"

// Solvers that need only the product of a matrix with a vector. A vector is a tensor of any shape,
// and has no batch axes; use vmap. Derivatives are those of the exact solution, in the right-hand
// side and in all that the operator captures, and cost a further solve whatever the iteration did.
//
// Failure to converge is a NumericalError, or with `nan_on_failure` gives NaN.

namespace tenfold::linalg {

/// A linear function whose result has the shape of its argument. It is traced, as the body of a
/// loop is, before the solver returns and never later.
using LinearOperator = std::function<Tensor(const Tensor&)>;

struct IterativeOptions {
  /// It stops once |b - a x| is at most this share of |b|. By default 1e-10, or 1e-5 in single
  /// precision.
  std::optional<double> tolerance = {};
  /// The most steps, each of which applies the operator. By default 100, and 10 more for each
  /// element.
  std::optional<std::int64_t> max_iterations = {};
  /// A first guess at x. By default it is zero.
  std::optional<Tensor> start = {};
  /// An approximation to the inverse, if there is one.
  LinearOperator preconditioner = {};
  /// For GMRES, how many steps it takes before it starts again from its best x.
  std::int64_t restart = 30;
  bool nan_on_failure = false;
};

/// The x for which a(x) = b, by conjugate gradients. `a` and any preconditioner are Hermitian and
/// positive definite.
Tensor cg(const LinearOperator& a, const Tensor& b, const IterativeOptions& options = {});

/// The same for any invertible `a`, by restarted GMRES.
Tensor gmres(const LinearOperator& a, const Tensor& b, const IterativeOptions& options = {});

struct Eigenpair {
  Tensor eigenvalue, eigenvector;
};

struct LanczosOptions {
  /// Whether to find the greatest eigenvalue instead of the least.
  bool largest = false;
  /// It stops once |a v - λ v| is at most this share of its estimate of |a|. Defaults are as above.
  std::optional<double> tolerance = {};
  std::optional<std::int64_t> max_iterations = {};
  /// How many vectors it holds, at least 2. Once they are full, it keeps the better half.
  std::int64_t basis_size = 24;
  bool nan_on_failure = false;
};

/// The least eigenvalue of a Hermitian operator, among those whose vectors are not orthogonal to
/// `start`. The vector has length 1, and its overlap with `start` is real and positive.
Eigenpair lanczos(const LinearOperator& a, const Tensor& start, const LanczosOptions& options = {});

}  // namespace tenfold::linalg

namespace tenfold {

template <>
inline constexpr auto tree_members<linalg::Eigenpair> =
    std::tuple(&linalg::Eigenpair::eigenvalue, &linalg::Eigenpair::eigenvector);

}  // namespace tenfold
