#include "runtime/src/cpu/contraction/plan.h"

namespace tenfold::cpu_kernels {

Factors factors_of(const DotAttributes& attributes, DType dtype) {
  return {dtype, attributes.conjugate_lhs && is_complex(dtype),
          attributes.conjugate_rhs && is_complex(dtype)};
}

ContractionPlan plan_contraction(const AxisGroups& groups, const Factors& factors) {
  ContractionPlan plan;
  auto& tiled = std::get<TiledPlan>(plan);
  choose_vectors(groups, factors, tiled);
  if (const std::optional<BlasPlan> blas = plan_for_blas(groups, factors, tiled.nanoseconds)) {
    plan = *blas;
  } else {
    cut_into_tiles(tiled);
  }
  return plan;
}

ContractionPlan plan_with_whole_sums(const AxisGroups& groups, const Factors& factors) {
  ContractionPlan plan;
  auto& tiled = std::get<TiledPlan>(plan);
  choose_vectors(groups, factors, tiled);
  cut_into_tiles(tiled, count_of(groups.k) <= longest_whole_sum);
  return plan;
}

std::int64_t parts_of(const ContractionPlan& plan) {
  return std::visit([](const auto& way) { return way.parts; }, plan);
}

}  // namespace tenfold::cpu_kernels
