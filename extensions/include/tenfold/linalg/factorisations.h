#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "tenfold/tensor.h"
#include "tenfold/tree.h"

// A matrix is m × n, and k is the less of the two. One that is not finite, or on which a method
// fails, is a NumericalError. With `nan_on_failure` its results are NaN instead, and those of the
// rest of the batch are as usual.

namespace tenfold::linalg {

struct FailureOptions {
  bool nan_on_failure = false;
};

/// a = u diag(s) vh, with s real and descending.
struct Svd {
  Tensor u, s, vh;
};

struct SvdOptions {
  /// Whether u is m × m and vh n × n, rather than m × k and k × n.
  bool full_matrices = true;
  /// Makes the largest element of each column of u real and positive.
  bool fix_phases = false;
  /// In derivatives, values that are closer than this, as a share of the largest, count as tied.
  /// The default is a small multiple of the dtype's precision.
  std::optional<double> broadening = {};
  bool nan_on_failure = false;
};

Svd svd(const Tensor& a, const SvdOptions& options = {});
Tensor svdvals(const Tensor& a, const FailureOptions& options = {});

/// a vectors = vectors diag(values), with columns of length 1.
struct Eigensystem {
  Tensor eigenvalues, eigenvectors;
};

/// Its members are as for the SVD.
struct EigenOptions {
  bool fix_phases = false;
  std::optional<double> broadening = {};
  bool nan_on_failure = false;
};

/// Of the Hermitian part (a + aᴴ) / 2. The values are real and ascending.
Eigensystem eigh(const Tensor& a, const EigenOptions& options = {});
Tensor eigvalsh(const Tensor& a, const FailureOptions& options = {});

/// Of any square matrix. The results are complex, and in no particular order.
Eigensystem eig(const Tensor& a, const EigenOptions& options = {});
Tensor eigvals(const Tensor& a, const FailureOptions& options = {});

/// a = q r, where q has orthonormal columns and r is upper triangular.
struct Qr {
  Tensor q, r;
};

enum class QrMode : std::uint8_t {
  /// q is m × k.
  Reduced,
  /// q is m × m.
  Complete,
};

struct QrOptions {
  QrMode mode = QrMode::Reduced;
  /// Makes the diagonal of r real and not negative.
  bool fix_phases = false;
  bool nan_on_failure = false;
};

Qr qr(const Tensor& a, const QrOptions& options = {});

/// a[:, columns] = q r, and the diagonal of r descends in size.
struct PivotedQr {
  Tensor q, r, columns;
};

PivotedQr qr_pivoted(const Tensor& a, const QrOptions& options = {});

/// Given the factors of a, those of a with `columns` after it, for the cost of the new columns.
Qr qr_extend(const Qr& factors, const Tensor& columns, const QrOptions& options = {});

/// a[rows] = l u, where l is m × k and lower triangular with ones on its diagonal, and u is k × n
/// and upper triangular. A singular matrix is no failure.
struct Lu {
  Tensor rows, l, u;
};

Lu lu(const Tensor& a, const FailureOptions& options = {});

/// a[rows][:, columns] = l u, where each pivot is the largest element that was left.
struct FullLu {
  Tensor rows, columns, l, u;
};

FullLu lu_full_pivot(const Tensor& a, const FailureOptions& options = {});

struct CholeskyOptions {
  /// Whether to give lᴴ.
  bool upper = false;
  bool nan_on_failure = false;
};

/// The lower triangular l for which l lᴴ is the Hermitian part of a, which is positive definite.
Tensor cholesky(const Tensor& a, const CholeskyOptions& options = {});

}  // namespace tenfold::linalg

namespace tenfold {

template <>
inline constexpr auto tree_members<linalg::Svd> =
    std::tuple(&linalg::Svd::u, &linalg::Svd::s, &linalg::Svd::vh);
template <>
inline constexpr auto tree_members<linalg::Eigensystem> =
    std::tuple(&linalg::Eigensystem::eigenvalues, &linalg::Eigensystem::eigenvectors);
template <>
inline constexpr auto tree_members<linalg::Qr> = std::tuple(&linalg::Qr::q, &linalg::Qr::r);
template <>
inline constexpr auto tree_members<linalg::PivotedQr> =
    std::tuple(&linalg::PivotedQr::q, &linalg::PivotedQr::r, &linalg::PivotedQr::columns);
template <>
inline constexpr auto tree_members<linalg::Lu> =
    std::tuple(&linalg::Lu::rows, &linalg::Lu::l, &linalg::Lu::u);
template <>
inline constexpr auto tree_members<linalg::FullLu> = std::tuple(
    &linalg::FullLu::rows, &linalg::FullLu::columns, &linalg::FullLu::l, &linalg::FullLu::u);

}  // namespace tenfold
