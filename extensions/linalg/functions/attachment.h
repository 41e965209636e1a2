#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenfold/tensor.h"

// A truncation decomposes a constant, since the cut must be known before the derivative can be.
// The factors then get their derivative from a rule that treats all dropped values as one block.
// Gaps among those, however small, thus never divide anything.

namespace tenfold::linalg {

/// Gives the constant factors of a matrix their derivative.
struct Attachment {
  std::string caller;
  double share;
  bool merges_kept = false;

  /// Takes a, which values are dropped, and then the results: the discarded weight, the values, the
  /// left vectors, and unless a is Hermitian the right ones.
  std::vector<Tensor> operator()(std::span<const Tensor> arguments) const;
};

/// `a` without the singular values that are `dropped`, given its thin SVD as constants. It has
/// derivatives wherever no dropped value ties with a kept one.
Tensor without_dropped(std::string_view caller, const Tensor& a, const std::vector<Tensor>& factors,
                       const Tensor& dropped);

}  // namespace tenfold::linalg
