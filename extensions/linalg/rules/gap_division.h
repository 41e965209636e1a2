#pragma once

#include <span>
#include <string>
#include <vector>

#include "tenfold/extension.h"

// The vectors of an SVD or an eigensystem turn by angles x that solve a linear system L x = b. In
// the basis of those vectors L only multiplies each element by a gap between values, so x is a
// quotient. But L stays so simple only where the matrix is diagonal, and a perturbation leaves a
// full block wherever values are tied. The derivative of the quotient would miss those blocks, and
// be wrong even for vectors that take no part in the tie. So the division is an op, whose own
// derivative is that of the whole system: dx = L⁻¹ (db - dL x).

namespace tenfold::linalg::rules {

/// L x, in ordinary ops, from the matrix and its vectors, which are the `factors`.
using GapSystem = std::vector<Tensor> (*)(const ExtensionAttributes& attributes,
                                          std::span<const Tensor> factors,
                                          std::span<const Tensor> unknowns);

/// An op for `divide_by_gaps`, with up to four unknowns.
Extension gap_division(std::string name, int factor_count, GapSystem system);

struct Quotient {
  Tensor side;
  /// What L multiplies the unknown by, which broadcasts to it. Where this is infinite, the unknown
  /// is zero and its equation is left out.
  Tensor gaps;
};

/// The unknowns, as a linear function of the sides.
std::vector<Tensor> divide_by_gaps(const Extension& op, std::vector<Tensor> factors,
                                   std::span<const Quotient> quotients,
                                   ExtensionAttributes attributes = {});

const Extension& svd_division();
const Extension& eigh_division();
const Extension& eig_division();

}  // namespace tenfold::linalg::rules
