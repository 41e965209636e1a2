#pragma once

#include <vector>

#include "tenfold/extension.h"

// The extension ops behind linalg. Their operands share one float or complex dtype and one batch
// shape, and matrices are row-major. Indexes are int64.
//
// Each reads the attribute "nan_on_failure", and "caller", the public function that its errors
// name. An attribute that is left out is false. A matrix that fails gives NaN, and indexes in
// ascending order.

namespace tenfold::linalg::ops {

/// a → u, s, vh. Attributes: "full_matrices", and "broadening" for its rule.
const Extension& svd();
/// a → s.
const Extension& svdvals();

/// a → values, vectors, of the Hermitian part of a. Attribute: "broadening" for its rule.
const Extension& eigh();
/// a → values.
const Extension& eigvalsh();

/// a → values, vectors, both complex. Each vector has length 1, and its largest element is real.
/// Attribute: "broadening" for its rule.
const Extension& eig();
/// a → values, in the order that `eig` gives them.
const Extension& eigvals();

/// a → q, r, where the diagonal of r is real. Attribute: "complete".
const Extension& qr();
/// a → q, r, columns. Attribute: "complete".
const Extension& qr_pivoted();

/// a → packed, rows, sign. `packed` has l below its diagonal and u on and above it, a[rows] = l u,
/// and `sign` is that of the permutation, as an int64.
const Extension& lu();
/// a → packed, rows, columns.
const Extension& lu_full_pivot();

/// a → l, of the Hermitian part of a, with zeros above its diagonal.
const Extension& cholesky();

/// a, packed, rows, b → x, for which a x = b, given what `lu` gives for a. Kernels do not read a:
/// it carries the derivative, so that the factors need none. Attribute: "adjoint", for aᴴ x = b.
const Extension& lu_solve();
/// a, b → x. Attributes: "lower", "unit_diagonal", "adjoint" and "from_right".
const Extension& triangular_solve();

std::vector<Extension> all();

}  // namespace tenfold::linalg::ops
