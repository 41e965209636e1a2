#pragma once

#include <vector>

#include "tenfold/extension.h"

// Ops whose kernels are written with other ops, and so serve every device. They are ops because
// their steps depend on the values, and their derivatives are not those of the steps. Operands and
// attributes are as in ops.h.

namespace tenfold::linalg::ops {

/// a → det(a).
const Extension& det();
/// a → sign, logabsdet.
const Extension& slogdet();

inline constexpr int most_cofactor_directions = 4;
/// a, e₁ … → the derivative of the matrix of a's cofactors in each of these directions in turn.
const Extension& cofactors(int direction_count);

/// a → exp(a).
const Extension& expm();
/// a, e → the derivative of exp at a, in the direction e.
const Extension& expm_derivative();

/// The batch rule of an op whose kernel loops over leading axes.
std::vector<Tensor> over_batch(const BatchContext& context);

}  // namespace tenfold::linalg::ops
