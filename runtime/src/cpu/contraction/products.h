#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/core/product_scales.h"
#include "runtime/src/cpu/contraction/plan.h"

namespace tenfold::cpu_kernels {

/// Runs the products of a plan on the pool, given operands that are packed as it says. Part i of k
/// has its result at `results + i * result_bytes`. Only a plan that uses the BLAS applies `scales`.
/// To keep the BLAS from allocating makes some small products slower.
void run_products(const ContractionPlan& plan, DType dtype, std::byte* lhs, std::byte* rhs,
                  std::byte* results, std::int64_t result_bytes, const ProductScales& scales,
                  bool never_allocates);

}  // namespace tenfold::cpu_kernels
