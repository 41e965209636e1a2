#pragma once

#include <optional>

#include "tenfold/extension.h"

// Which singular values or eigenvalues count as equal.

namespace tenfold::linalg::rules {

/// The share of the largest value within which two are tied. By default, a little more than
/// rounding leaves between values that are equal in exact arithmetic.
double tie_share(DType dtype, std::optional<double> broadening = {});
/// The same, from the op's attribute "broadening".
double tie_share(const ExtensionContext& context);

/// The largest magnitude along the last axis, which keeps an extent of 1. It is 0 if there is none.
Tensor largest_size(const Tensor& values);

/// `gaps`, with infinity where they are within `tolerance` or, if that is defined, are `ignored`.
Tensor as_divisors(const Tensor& gaps, const Tensor& tolerance, const Tensor& ignored = {});

/// What a truncation does not tell apart. The dropped values form one block, as if they were tied.
struct Blocks {
  /// A bool for each value. If it is not defined, none is dropped.
  Tensor dropped = {};
  /// Whether the kept values form one block too.
  bool merges_kept = false;

  /// For each pair of values, whether they are in one block; not defined if none is dropped.
  Tensor pairs() const;
};

}  // namespace tenfold::linalg::rules
