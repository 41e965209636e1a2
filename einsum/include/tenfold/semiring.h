#pragma once

#include <functional>
#include <span>

#include "tenfold/einsum.h"

namespace tenfold {

/// Another meaning for the sums and products of an einsum. Both must be associative and
/// commutative, and products distribute over sums. Each function keeps its operands' dtype, and may
/// be traced.
struct Semiring {
  /// These two broadcast.
  std::function<Tensor(const Tensor&, const Tensor&)> add;
  std::function<Tensor(const Tensor&, const Tensor&)> multiply;
  /// Along the last axis.
  std::function<Tensor(const Tensor&)> sum;
  /// Of shapes [batch, m, k] and [batch, k, n].
  std::function<Tensor(const Tensor&, const Tensor&)> matmul;
  /// What adding leaves unchanged. It is an empty sum, and fills the places off a diagonal.
  Scalar zero = 0;
};

/// `einsum` in that arithmetic, with the same plans and slices.
Tensor einsum_over(const Semiring& semiring, const EinsumEquation& equation,
                   std::span<const Tensor> operands, const EinsumOptions& options = {});

}  // namespace tenfold
