#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "runtime/src/core/layout.h"
#include "runtime/src/cpu/loops/loops.h"
#include "runtime/src/cpu/traversal/loop_nest.h"
#include "runtime/src/primitives/attributes.h"

namespace tenfold::cpu_kernels {

/// The arrays of a contraction's nests.
inline constexpr int in_lhs = 0;
inline constexpr int in_rhs = 1;
inline constexpr int in_product = 2;

/// The axes of a contraction by their role, merged. All but `k` are in the order of the result.
struct AxisGroups {
  LoopNest batch;
  LoopNest m;
  LoopNest n;
  LoopNest k;
};

/// No operand is empty.
AxisGroups group_axes(const DotDimensions& dimensions, const ArrayRef& lhs, const ArrayRef& rhs);
/// The same for a result that need not be contiguous.
AxisGroups group_axes(const DotDimensions& dimensions, const ArrayRef& lhs, const ArrayRef& rhs,
                      const ArrayRef& result);

/// The whole as one run of products, without addresses, if it is so small that planning would take
/// longer than any plan could save.
std::optional<MatrixProduct> as_tiny_product(const AxisGroups& groups, bool conjugate_lhs,
                                             bool conjugate_rhs);

/// A contraction as loops around matrix products. It depends on shapes and strides alone.
struct ContractionPlan {
  /// For each operand, the copy that rearranges it first; with no loops it is used where it lies.
  std::array<LoopNest, 2> packing;
  bool uses_blas = false;
  /// Whether `product` is the transposed one, whose `a` is the right operand.
  bool is_transposed = false;
  /// One product, without addresses.
  MatrixProduct product;
  /// The loops over products with separate results, and over those that add into the same one.
  LoopNest outer;
  LoopNest summed;
  /// Into how many parts k is cut, for threads to share. Each part has a whole result of its own.
  std::int64_t k_parts = 1;
  /// The estimated time of the whole, and of the products for one position of `outer`.
  double nanoseconds = 0;
  double outer_step_nanoseconds = 0;
};

/// The cheapest way by a simple model, for groups that have a `k` loop.
ContractionPlan plan_contraction(const AxisGroups& groups, DType dtype, bool conjugate_lhs,
                                 bool conjugate_rhs);

}  // namespace tenfold::cpu_kernels
