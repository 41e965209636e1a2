#pragma once

#include "tenfold/tensor.h"

// What the iterations do with flat vectors, and with a basis, whose rows are such vectors. The rows
// that are not in use yet are zero.

namespace tenfold::linalg::krylov {

/// xᴴ y.
Tensor inner(const Tensor& x, const Tensor& y);
/// |x|, whose squares neither overflow nor underflow.
Tensor length(const Tensor& x);
/// x / size, or x if the size is zero.
Tensor over(const Tensor& x, const Tensor& size);

/// A count that starts at `value`, on the device of `beside`.
Tensor counter(std::int64_t value, const Tensor& beside);

/// A basis with room for `count` vectors, which holds `first`.
Tensor basis_from(const Tensor& first, std::int64_t count);
Tensor row_at(const Tensor& matrix, const Tensor& index);
Tensor with_row(const Tensor& matrix, const Tensor& index, const Tensor& row);

/// x = Σ components[i] basis[i] + size direction.
struct Decomposition {
  Tensor components, size, direction;
};

Decomposition decompose(const Tensor& x, const Tensor& basis);

}  // namespace tenfold::linalg::krylov
