#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/cpu/contraction/plan.h"

namespace tenfold::cpu_kernels {

/// Runs the products of a plan on the pool, given operands that are packed as it says. Part i of k
/// has its result at `results + i * result_bytes`.
void run_products(const ContractionPlan& plan, DType dtype, std::byte* lhs, std::byte* rhs,
                  std::byte* results, std::int64_t result_bytes);

}  // namespace tenfold::cpu_kernels
