#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "tenfold/linalg/factorisations.h"
#include "tenfold/tensor.h"
#include "tenfold/tree.h"

// As in factorisations.h, a matrix that is not finite is a failure.

namespace tenfold::linalg {

/// A singular matrix is a failure.
Tensor inv(const Tensor& a, const FailureOptions& options = {});

/// It overflows only if the result does. Its derivatives are right at singular matrices.
Tensor det(const Tensor& a, const FailureOptions& options = {});

/// det = sign exp(logabsdet). Of a singular matrix they are 0 and -inf.
struct Slogdet {
  Tensor sign, logabsdet;
};

Slogdet slogdet(const Tensor& a, const FailureOptions& options = {});

struct RankOptions {
  /// Singular values of at most this share of the largest count as zero. It is real, and broadcasts
  /// to the batch. The default is the dtype's precision times the longer side.
  std::optional<Tensor> rtol = {};
  bool nan_on_failure = false;
};

/// An int64, which is 0 for a matrix that fails under `nan_on_failure`.
Tensor matrix_rank(const Tensor& a, const RankOptions& options = {});

/// The pseudo-inverse. Derivatives are those at a constant rank.
Tensor pinv(const Tensor& a, const RankOptions& options = {});

struct LeastSquares {
  /// The shortest x of those that make a x - b shortest.
  Tensor solution;
  /// The squared length of a x - b, for each right-hand side.
  Tensor residuals;
  Tensor rank, singular_values;
};

/// `b` is as for `solve`, and `a` may have any shape and rank.
LeastSquares lstsq(const Tensor& a, const Tensor& b, const RankOptions& options = {});

/// By repeated squaring, of the inverse if `exponent` is negative. Otherwise the dtype stays.
Tensor matrix_power(const Tensor& a, std::int64_t exponent, const FailureOptions& options = {});

/// The matrix exponential.
Tensor expm(const Tensor& a, const FailureOptions& options = {});

}  // namespace tenfold::linalg

namespace tenfold {

template <>
inline constexpr auto tree_members<linalg::Slogdet> =
    std::tuple(&linalg::Slogdet::sign, &linalg::Slogdet::logabsdet);
template <>
inline constexpr auto tree_members<linalg::LeastSquares> =
    std::tuple(&linalg::LeastSquares::solution, &linalg::LeastSquares::residuals,
               &linalg::LeastSquares::rank, &linalg::LeastSquares::singular_values);

}  // namespace tenfold
