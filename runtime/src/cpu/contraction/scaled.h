#pragma once

#include "runtime/src/core/layout.h"
#include "runtime/src/core/product_scales.h"
#include "runtime/src/cpu/loops/loops.h"
#include "runtime/src/primitives/attributes.h"

namespace tenfold::cpu_kernels {

/// DotGeneral with scales, into a `result` that is not empty, overlaps nothing and may have any
/// strides. It writes only if the matrix products can do all that themselves, and at about their
/// usual speed.
ScaledProduct contract_scaled(const DotAttributes& attributes, const ArrayRef& lhs,
                              const ArrayRef& rhs, const ArrayRef& result,
                              const ProductScales& scales);

/// What `blas::multiply` would do, for when that refuses.
void multiply_without_blas(DType dtype, const MatrixProduct& product, const ProductScales& scales);

}  // namespace tenfold::cpu_kernels
