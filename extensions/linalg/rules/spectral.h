#pragma once

#include "extensions/linalg/rules/ties.h"
#include "tenfold/linalg/factorisations.h"

// The tangents of decompositions, for the rules of ops and of truncations. Vectors whose values are
// within `share` of the largest of one another, or are in one of the `blocks`, do not mix.

namespace tenfold::linalg::rules {

/// `factors` are thin.
Svd svd_tangent(const Tensor& a, const Svd& factors, const Tensor& da, double share,
                const Blocks& blocks = {});

/// The values may be in any order.
Eigensystem eigh_tangent(const Tensor& a, const Eigensystem& system, const Tensor& da, double share,
                         const Blocks& blocks = {});

}  // namespace tenfold::linalg::rules
