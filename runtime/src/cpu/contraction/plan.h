#pragma once

#include <cstdint>
#include <variant>

#include "runtime/src/cpu/contraction/axis_groups.h"
#include "runtime/src/cpu/contraction/library/blas_plan.h"
#include "runtime/src/cpu/contraction/tiled/tiled_plan.h"

namespace tenfold::cpu_kernels {

Factors factors_of(const DotAttributes& attributes, DType dtype);

using ContractionPlan = std::variant<TiledPlan, BlasPlan>;

/// The cheaper of the two ways.
ContractionPlan plan_contraction(const AxisGroups& groups, const Factors& factors);

/// A plan that gives the bits which separate ops would, with scales and an addend. The sums have at
/// most `longest_whole_sum` terms.
ContractionPlan plan_with_whole_sums(const AxisGroups& groups, const Factors& factors);

/// Into how many parts the sum is cut.
std::int64_t parts_of(const ContractionPlan& plan);

}  // namespace tenfold::cpu_kernels
