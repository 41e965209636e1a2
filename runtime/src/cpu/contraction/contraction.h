#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/core/layout.h"
#include "runtime/src/cpu/contraction/plan.h"
#include "runtime/src/primitives/attributes.h"

namespace tenfold::cpu_kernels {

/// Computes DotGeneral into a `result` that is not empty. `workspace` is null, or has the room that
/// `contraction_workspace_bytes` asks for.
void contract(const DotAttributes& attributes, const ArrayRef& lhs, const ArrayRef& rhs,
              const ArrayRef& result, std::byte* workspace);

std::int64_t contraction_workspace_bytes(const DotAttributes& attributes, const ArrayRef& lhs,
                                         const ArrayRef& rhs, const ArrayRef& result);

/// The two halves of `contract`, for groups that have a `k` loop and are no tiny product.
ContractionPlan plan_for(const DotAttributes& attributes, const AxisGroups& groups, DType dtype);
void contract_as_planned(const ContractionPlan& plan, std::byte* lhs, std::byte* rhs,
                         const ArrayRef& result, std::byte* workspace);

}  // namespace tenfold::cpu_kernels
