#pragma once

#include "extensions/linalg/functions/operands.h"
#include "tenfold/extension.h"
#include "tenfold/manipulation.h"

// The matrix algebra that rules are written in. The operands of a product have one batch shape.

namespace tenfold::linalg::rules {

/// Whether `a` is greater at some values of the symbols.
inline bool may_exceed(Dim a, Dim b) { return is_less_equal(a, b) != Truth::Yes; }

/// `x` with `value` after it along `axis`, which counts from the end, up to this extent.
Tensor padded(const Tensor& x, int axis, Dim extent, const Operand& value = 0);

/// A batch of vectors, as matrices of one row or of one column.
inline Tensor as_row(const Tensor& x) { return expand_dims(x, -2); }
inline Tensor as_column(const Tensor& x) { return expand_dims(x, -1); }

/// `conj` and `real`, which record no op for real numbers.
Tensor conjugate(const Tensor& x);
Tensor real_part(const Tensor& x);

Tensor hermitian_part(const Tensor& a);

/// a b, aᴴ b and a bᴴ.
Tensor times(const Tensor& a, const Tensor& b);
Tensor adjoint_times(const Tensor& a, const Tensor& b);
Tensor times_adjoint(const Tensor& a, const Tensor& b);

/// The real part of the diagonal of aᴴ b.
Tensor column_products(const Tensor& a, const Tensor& b);

/// a[rows] and a[:, columns], for each matrix of a batch.
Tensor permuted_rows(const Tensor& a, const Tensor& rows);
Tensor permuted_columns(const Tensor& a, const Tensor& columns);

/// The tangent of the columns that complete an orthonormal `basis`. They turn only as far as they
/// must to stay orthogonal to it.
Tensor complement_tangent(const Tensor& basis, const Tensor& tangent, const Tensor& complement);

/// The attributes that an op passes on to those that its rule applies.
ExtensionAttributes failure_attributes(const ExtensionContext& context);

/// x t⁻¹ for the upper triangle t of a square matrix, as if the rows and columns of t that are
/// `skipped` were not there. Those columns of the result are zero.
Tensor over_triangle(const Tensor& x, const Tensor& t, const Tensor& skipped,
                     const ExtensionAttributes& failure);

}  // namespace tenfold::linalg::rules
