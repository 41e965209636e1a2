#include <algorithm>
#include <utility>

#include "autodiff/src/modes/tangents.h"
#include "autodiff/src/rules/rule.h"
#include "runtime/src/core/axes.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

/// The part that one operand plays in a contraction.
struct Side {
  const AxisList& batch;
  const AxisList& contracting;
  AxisList free;
  bool conjugated;
};

Side side_of(const Application& use, std::size_t operand) {
  const auto& [paired, conjugate_lhs, conjugate_rhs] = std::get<DotAttributes>(use.attributes);
  const AxisList& batch = operand == 0 ? paired.lhs_batch : paired.rhs_batch;
  const AxisList& contracting = operand == 0 ? paired.lhs_contracting : paired.rhs_contracting;
  return {batch, contracting, other_axes(joined(batch, contracting), use.types[operand].rank()),
          operand == 0 ? conjugate_lhs : conjugate_rhs};
}

/// The positions in `keys`, in the order of what they hold.
AxisList sorting_order(const AxisList& keys) {
  AxisList order = axis_range(0, static_cast<int>(keys.size()));
  std::ranges::sort(order, {}, [&](int position) { return keys[position]; });
  return order;
}

AxisList picked(const AxisList& axes, const AxisList& positions) {
  AxisList result;
  for (const int position : positions) result.push_back(axes[position]);
  return result;
}

/// Contracts the cotangent with the other operand, over that one's free axes.
Tensor pull_operand(const Application& use, std::size_t operand, const Tensor& cotangent) {
  const Side own = side_of(use, operand);
  const Side other = side_of(use, 1 - operand);
  const AxisList batch_order = sorting_order(own.batch);
  const int first_summed =
      static_cast<int>(own.batch.size() + (operand == 0 ? own.free.size() : 0));
  const bool complex = is_complex(cotangent.dtype());
  DotAttributes product{
      {axis_range(first_summed, first_summed + static_cast<int>(other.free.size())), other.free,
       batch_order, picked(other.batch, batch_order)},
      complex && own.conjugated,
      complex && own.conjugated == other.conjugated};

  // The operand's axis that each of the product's stands for, in either order of the factors.
  const AxisList batch = picked(own.batch, batch_order);
  const AxisList contracted = picked(own.contracting, sorting_order(other.contracting));
  const AxisList direct = joined(joined(batch, own.free), contracted);
  const AxisList swapped = joined(joined(batch, contracted), own.free);
  // Where a permutation remains, it is cheapest if it leaves the last axis alone.
  const bool swap = !std::ranges::is_sorted(direct) && swapped.back() > direct.back();
  const Tensor& factor = use.operands[1 - operand];
  if (swap) {
    std::swap(product.dimensions.lhs_contracting, product.dimensions.rhs_contracting);
    std::swap(product.dimensions.lhs_batch, product.dimensions.rhs_batch);
    std::swap(product.conjugate_lhs, product.conjugate_rhs);
  }
  Tensor result =
      bind(Op::DotGeneral, product, {swap ? factor : cotangent, swap ? cotangent : factor});
  const AxisList& places = swap ? swapped : direct;
  return std::ranges::is_sorted(places) ? std::move(result)
                                        : permute_dims(result, sorting_order(places));
}

Tensor push_dot(const Application& use, const Refs<Tensor>& tangents) {
  Tensor total;
  if (tangents[0].defined()) {
    total = bind(Op::DotGeneral, use.attributes, {tangents[0], use.operands[1]});
  }
  if (tangents[1].defined()) {
    accumulate(total, bind(Op::DotGeneral, use.attributes, {use.operands[0], tangents[1]}));
  }
  return total;
}

void pull_dot(const Application& use, const Tensor& cotangent, const Mask& wanted,
              std::span<Tensor> cotangents) {
  for (std::size_t i = 0; i < 2; ++i) {
    if (wanted[i]) cotangents[i] = pull_operand(use, i, cotangent);
  }
}

}  // namespace

constexpr Rule dot_general_rule{reads_other_factor, push_dot, pull_dot};

}  // namespace tenfold
