#include "runtime/src/cpu/contraction/contraction.h"

#include <array>
#include <utility>

#include "runtime/src/cpu/assembly.h"
#include "runtime/src/cpu/contraction/plan.h"
#include "runtime/src/cpu/contraction/products.h"
#include "runtime/src/cpu/copy.h"
#include "runtime/src/cpu/elementwise.h"
#include "runtime/src/cpu/reduction.h"
#include "runtime/src/memory/storage.h"

namespace tenfold::cpu_kernels {
namespace {

/// Where the packed operands and the partial results start in the workspace, and where it ends.
struct WorkspaceLayout {
  std::array<std::int64_t, 2> packed = {};
  std::int64_t partial_results = 0;
  std::int64_t bytes = 0;
};

WorkspaceLayout lay_out(const ContractionPlan& plan, const ArrayRef& result) {
  constexpr auto alignment = static_cast<std::int64_t>(Storage::alignment);
  WorkspaceLayout layout;
  const auto reserve = [&](std::int64_t count) {
    const std::int64_t bytes = ceil_divide(count * item_bytes(result), alignment) * alignment;
    return std::exchange(layout.bytes, layout.bytes + bytes);
  };
  for (const int array : {in_lhs, in_rhs}) {
    if (!plan.packing[array].empty()) layout.packed[array] = reserve(count_of(plan.packing[array]));
  }
  if (plan.k_parts > 1) layout.partial_results = reserve(plan.k_parts * count_of(result));
  return layout;
}

/// With nothing to sum over, a contraction is an elementwise product of broadcast operands.
void multiply_out(const DotAttributes& attributes, const AxisGroups& groups, const ArrayRef& lhs,
                  const ArrayRef& rhs, const ArrayRef& result) {
  const std::int64_t item = item_bytes(result);
  LoopNest nest;
  for (const LoopNest* const group : {&groups.n, &groups.m, &groups.batch}) {
    for (const Loop& loop : *group) {
      nest.push_back(
          {loop.extent, {loop.strides[in_lhs], loop.strides[in_rhs], 0, loop.strides[in_product]}});
    }
  }
  map_nest({.loop = loops().single_product(result.dtype, attributes.conjugate_lhs,
                                           attributes.conjugate_rhs),
            .operand_count = 2,
            .data = {lhs.data, rhs.data, nullptr, result.data},
            .item_bytes = {item, item, 0, item}},
           nest);
}

}  // namespace

ContractionPlan plan_for(const DotAttributes& attributes, const AxisGroups& groups, DType dtype) {
  return plan_contraction(groups, dtype, attributes.conjugate_lhs && is_complex(dtype),
                          attributes.conjugate_rhs && is_complex(dtype));
}

void contract(const DotAttributes& attributes, const ArrayRef& lhs, const ArrayRef& rhs,
              const ArrayRef& result, std::byte* workspace) {
  if (is_empty(lhs)) {
    full(0, result);
    return;
  }
  const AxisGroups groups = group_axes(attributes.dimensions, lhs, rhs);
  if (groups.k.empty()) {
    multiply_out(attributes, groups, lhs, rhs, result);
    return;
  }
  if (auto tiny = as_tiny_product(groups, attributes.conjugate_lhs, attributes.conjugate_rhs)) {
    tiny->a.data = lhs.data;
    tiny->b.data = rhs.data;
    tiny->c.data = result.data;
    loops().product(result.dtype)(*tiny);
    return;
  }
  contract_as_planned(plan_for(attributes, groups, result.dtype), lhs.data, rhs.data, result,
                      workspace);
}

void contract_as_planned(const ContractionPlan& plan, std::byte* lhs, std::byte* rhs,
                         const ArrayRef& result, std::byte* workspace, const ProductScales& scales,
                         const ReductionScratch& scratch, bool never_allocates) {
  const WorkspaceLayout layout = lay_out(plan, result);
  Storage own_workspace;
  if (workspace == nullptr && layout.bytes > 0) {
    own_workspace = Storage::allocate(static_cast<std::size_t>(layout.bytes));
    workspace = own_workspace.data();
  }
  std::array<std::byte*, 2> operands = {lhs, rhs};
  for (const int array : {in_lhs, in_rhs}) {
    if (plan.packing[array].empty()) continue;
    std::byte* const packed = workspace + layout.packed[array];
    copy_nest(plan.packing[array], item_bytes(result), operands[array], packed);
    operands[array] = packed;
  }
  const std::int64_t count = count_of(result);
  std::byte* const results = plan.k_parts == 1 ? result.data : workspace + layout.partial_results;
  run_products(plan, result.dtype, operands[in_lhs], operands[in_rhs], results,
               count * item_bytes(result), scales, never_allocates);
  if (plan.k_parts > 1) {
    reduce(Op::Sum, {results, result.dtype, Shape{plan.k_parts, count}, Strides{count, 1}}, {0},
           result, scratch);
  }
}

std::int64_t contraction_scratch_bytes(const ContractionPlan& plan, const ArrayRef& result) {
  if (plan.k_parts == 1) return 0;
  const std::int64_t count = count_of(result);
  return reduction_scratch_bytes(
      {nullptr, result.dtype, Shape{plan.k_parts, count}, Strides{count, 1}}, {0});
}

std::int64_t contraction_workspace_bytes(const DotAttributes& attributes, const ArrayRef& lhs,
                                         const ArrayRef& rhs, const ArrayRef& result) {
  if (is_empty(lhs) || is_empty(rhs)) return 0;
  const AxisGroups groups = group_axes(attributes.dimensions, lhs, rhs);
  return groups.k.empty() ? 0 : lay_out(plan_for(attributes, groups, result.dtype), result).bytes;
}

}  // namespace tenfold::cpu_kernels
