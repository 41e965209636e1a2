#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/product_scales.h"
#include "runtime/src/cpu/contraction/plan.h"
#include "runtime/src/cpu/reduction.h"
#include "runtime/src/primitives/attributes.h"

namespace tenfold::cpu_kernels {

/// Computes DotGeneral into a `result` that is not empty. `workspace` is null, or has the room that
/// `contraction_workspace_bytes` asks for.
void contract(const DotAttributes& attributes, const ArrayRef& lhs, const ArrayRef& rhs,
              const ArrayRef& result, std::byte* workspace);

std::int64_t contraction_workspace_bytes(const DotAttributes& attributes, const ArrayRef& lhs,
                                         const ArrayRef& rhs, const ArrayRef& result);

/// The two halves of `contract`, for groups that have a `k` loop and are no tiny product. Scales
/// need a plan that uses the BLAS and leaves k whole.
ContractionPlan plan_for(const DotAttributes& attributes, const AxisGroups& groups, DType dtype);
void contract_as_planned(const ContractionPlan& plan, std::byte* lhs, std::byte* rhs,
                         const ArrayRef& result, std::byte* workspace,
                         const ProductScales& scales = {}, const ReductionScratch& scratch = {},
                         bool never_allocates = false);

/// What each worker needs of that scratch.
std::int64_t contraction_scratch_bytes(const ContractionPlan& plan, const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
