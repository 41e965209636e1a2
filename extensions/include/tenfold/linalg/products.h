#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/contraction.h"
#include "tenfold/manipulation.h"
#include "tenfold/tensor.h"

// These take any dtype that has arithmetic, and promote as elementwise ops do.

namespace tenfold::linalg {

using tenfold::matmul;
using tenfold::matrix_transpose;
using tenfold::tensordot;

/// NumPy's Kronecker product, over all axes. For batches of matrices, use vmap.
Tensor kron(const Tensor& a, const Tensor& b);

/// Of two vectors, with no conjugate.
Tensor outer(const Tensor& a, const Tensor& b);

/// In these two, `axis` is one of the axes that both operands have, counted from the end if it is
/// negative. The others broadcast.
Tensor cross(const Tensor& a, const Tensor& b, int axis = -1);
/// Σ conj(a) b.
Tensor vecdot(const Tensor& a, const Tensor& b, int axis = -1);

/// A view of the diagonal of the last two axes. Positive offsets lie above the main one.
Tensor diagonal(const Tensor& a, std::int64_t offset = 0);
/// Its sum, in `dtype` as for `sum`.
Tensor trace(const Tensor& a, std::int64_t offset = 0, std::optional<DType> dtype = {});

}  // namespace tenfold::linalg

namespace tenfold {

using linalg::vecdot;

}  // namespace tenfold
