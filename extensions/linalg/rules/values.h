#pragma once

#include "tenfold/extension.h"

// The tangents of singular values and eigenvalues need the vectors, which come with the values.

namespace tenfold::linalg::rules {

struct Values {
  Tensor values, tangent;
};

using ValuesRule = Values(const Tensor& a, const Tensor& da, const ExtensionAttributes& failure);

ValuesRule svdvals_with_tangent, eigvalsh_with_tangent, eigvals_with_tangent;

/// The result of an op that gives only values. Under a derivative `rule` runs in its place, so the
/// matrix is decomposed once, where the op's own rule would decompose it a second time.
Tensor values_of(const Extension& op, ValuesRule* rule, const Tensor& a,
                 const ExtensionAttributes& failure);

}  // namespace tenfold::linalg::rules
