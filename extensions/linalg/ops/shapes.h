#pragma once

#include "tenfold/extension.h"

// The shape rules of ops.h.

namespace tenfold::linalg::shapes {

ResultSpecs svd(const ShapeContext& context);
ResultSpecs svdvals(const ShapeContext& context);
ResultSpecs eigh(const ShapeContext& context);
ResultSpecs eigvalsh(const ShapeContext& context);
ResultSpecs eig(const ShapeContext& context);
ResultSpecs eigvals(const ShapeContext& context);
ResultSpecs qr(const ShapeContext& context);
ResultSpecs qr_pivoted(const ShapeContext& context);
ResultSpecs lu(const ShapeContext& context);
ResultSpecs lu_full_pivot(const ShapeContext& context);
ResultSpecs cholesky(const ShapeContext& context);
ResultSpecs lu_solve(const ShapeContext& context);
ResultSpecs triangular_solve(const ShapeContext& context);

// Those of composed.h.

ResultSpecs det(const ShapeContext& context);
ResultSpecs slogdet(const ShapeContext& context);
/// The operands and the result are square matrices of one shape.
ResultSpecs square(const ShapeContext& context, int operand_count);

}  // namespace tenfold::linalg::shapes
