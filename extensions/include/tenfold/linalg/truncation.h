#pragma once

#include <optional>
#include <tuple>

#include "tenfold/linalg/factorisations.h"
#include "tenfold/operand.h"

// Factorisations for tensor networks. A truncation's discarded weight is Σ(dropped s²) / Σs². It
// keeps at least one value, if there is one, and renormalises nothing. The matrices of a batch keep
// the same number of values, which is what the most demanding of them needs.

namespace tenfold::linalg {

/// With `max_discarded_weight` or `keep_ties`, the rank is a size that depends on data (see
/// tenfold/dynamic_sizes.h).
struct TruncationOptions {
  /// It is at least 1, and overrules the next two.
  std::optional<Dim> max_rank = {};
  /// Keeps the fewest values that discard no more than this: a number, or a real tensor of rank 0.
  std::optional<OwnedOperand> max_discarded_weight = {};
  /// Does not cut between tied values. It keeps them all, or drops them all if `max_rank` leaves no
  /// room for them and some value is greater.
  bool keep_ties = false;
  /// These are as for `svd`. `broadening` also says what `keep_ties` takes to be tied.
  bool fix_phases = false;
  std::optional<double> broadening = {};
  bool nan_on_failure = false;
};

/// a ≈ u diag(s) vh.
struct TruncatedSvd {
  Tensor u, s, vh, discarded_weight;
};

TruncatedSvd svd_truncated(const Tensor& a, const TruncationOptions& options = {});

struct TruncatedEigensystem {
  Tensor eigenvalues, eigenvectors, discarded_weight;
};

/// Of the Hermitian part of a. Its s are the magnitudes of the eigenvalues, which come in
/// descending order of magnitude.
TruncatedEigensystem eigh_truncated(const Tensor& a, const TruncationOptions& options = {});

struct LowRankOptions {
  std::optional<double> broadening = {};
  bool nan_on_failure = false;
};

/// The nearest matrix of at most this rank. Its derivatives need a gap only at the cut.
Tensor low_rank(const Tensor& a, Dim rank, const LowRankOptions& options = {});

/// These factor one matrix, whose rows are the axes `left` of `a`, in that order, and whose columns
/// are the other axes, in theirs. The new bond is the last axis of u or q, and the first of vh or
/// r.
TruncatedSvd tensor_svd(const Tensor& a, const AxisList& left,
                        const TruncationOptions& options = {});
Qr tensor_qr(const Tensor& a, const AxisList& left, const QrOptions& options = {});

}  // namespace tenfold::linalg

namespace tenfold {

template <>
inline constexpr auto tree_members<linalg::TruncatedSvd> =
    std::tuple(&linalg::TruncatedSvd::u, &linalg::TruncatedSvd::s, &linalg::TruncatedSvd::vh,
               &linalg::TruncatedSvd::discarded_weight);
template <>
inline constexpr auto tree_members<linalg::TruncatedEigensystem> = std::tuple(
    &linalg::TruncatedEigensystem::eigenvalues, &linalg::TruncatedEigensystem::eigenvectors,
    &linalg::TruncatedEigensystem::discarded_weight);

}  // namespace tenfold
