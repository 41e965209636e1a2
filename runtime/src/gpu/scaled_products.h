#pragma once

#include "runtime/src/core/layout.h"
#include "runtime/src/core/product_scales.h"
#include "runtime/src/primitives/attributes.h"
#include "tenfold/device.h"

namespace tenfold::gpu {

/// As `cpu_kernels::contract_scaled`. It writes if the result is contiguous and cuBLAS computes it.
ScaledProduct contract_scaled(Device device, const Attributes& attributes, const ArrayRef& lhs,
                              const ArrayRef& rhs, const ArrayRef& result,
                              const ProductScales& scales);

}  // namespace tenfold::gpu
