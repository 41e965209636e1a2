#include "runtime/src/cpu/contraction/plan.h"

#include <cstdlib>
#include <limits>
#include <utility>

#include "runtime/src/cpu/contraction/blas.h"
#include "runtime/src/cpu/contraction/cost.h"
#include "runtime/src/cpu/contraction/matrix_product.h"
#include "runtime/src/cpu/traversal/box_copy.h"

namespace tenfold::cpu_kernels {
namespace {

constexpr int no_loop = -1;

/// A contraction that is this quick reads no more than a core's cache holds.
constexpr double cached_nanoseconds = 20e3;

enum class Method : std::uint8_t { Blas, OwnLoop, OwnLoopTransposed, OwnDots };

/// Which loop of each group the matrices span, and what multiplies them.
struct Choice {
  int m = no_loop;
  int n = no_loop;
  int k = no_loop;
  Method method = Method::OwnLoop;
  double nanoseconds = std::numeric_limits<double>::infinity();
};

struct Problem {
  DType dtype;
  std::int64_t item;
  bool conjugate_lhs;
  bool conjugate_rhs;
};

Loop loop_at(const LoopNest& nest, int i) { return i == no_loop ? Loop() : nest[i]; }

MatrixProduct product_over(const Loop& batch, const Loop& m, const Loop& n, const Loop& k,
                           bool conjugate_lhs, bool conjugate_rhs) {
  return {
      .batch = batch.extent,
      .m = m.extent,
      .n = n.extent,
      .k = k.extent,
      .a = {nullptr, batch.strides[in_lhs], m.strides[in_lhs], k.strides[in_lhs], conjugate_lhs},
      .b = {nullptr, batch.strides[in_rhs], k.strides[in_rhs], n.strides[in_rhs], conjugate_rhs},
      .c = {nullptr, batch.strides[in_product], m.strides[in_product], n.strides[in_product]}};
}

MatrixProduct product_of(const Problem& problem, const AxisGroups& groups, const Choice& choice) {
  MatrixProduct product =
      product_over({}, loop_at(groups.m, choice.m), loop_at(groups.n, choice.n),
                   loop_at(groups.k, choice.k), problem.conjugate_lhs, problem.conjugate_rhs);
  if (choice.method == Method::OwnLoopTransposed) transpose(product);
  return product;
}

/// The loops worth trying as a side of the matrices: the longest, and those with unit steps.
InlineVector<int> candidates(const LoopNest& nest, std::int64_t item) {
  if (nest.empty()) return {no_loop};
  InlineVector<int> found = {
      static_cast<int>(std::ranges::max_element(nest, {}, &Loop::extent) - nest.begin())};
  for (int i = 0; i < static_cast<int>(nest.size()); ++i) {
    const Offsets& strides = nest[i].strides;
    if (i != found[0] && std::ranges::find(strides, item) != strides.end()) found.push_back(i);
  }
  return found;
}

double term_count(const AxisGroups& groups) {
  return static_cast<double>(count_of(groups.batch) * count_of(groups.m) * count_of(groups.n)) *
         static_cast<double>(count_of(groups.k));
}

Choice choose_matrices(const Problem& problem, const AxisGroups& groups) {
  const double terms = term_count(groups);
  Choice best;
  const auto consider = [&](Choice choice) {
    const MatrixProduct product = product_of(problem, groups, choice);
    const bool is_blas = choice.method == Method::Blas;
    if (is_blas && !blas::can_multiply(problem.dtype, product)) return;
    choice.nanoseconds =
        (is_blas ? blas_nanoseconds : own_loop_nanoseconds)(problem.dtype, product) * terms /
        (static_cast<double>(product.m * product.n) * static_cast<double>(product.k));
    if (choice.nanoseconds < best.nanoseconds) best = choice;
  };
  const InlineVector<int> rows = candidates(groups.m, problem.item);
  const InlineVector<int> columns = candidates(groups.n, problem.item);
  for (const int k : candidates(groups.k, problem.item)) {
    consider({no_loop, no_loop, k, Method::OwnDots});
    if (groups.m.empty() && groups.n.empty()) continue;
    for (const int m : rows) {
      for (const int n : columns) {
        for (const Method method : {Method::Blas, Method::OwnLoop, Method::OwnLoopTransposed}) {
          consider({m, n, k, method});
        }
      }
    }
  }
  return best;
}

std::int64_t least_step(const LoopNest& nest, int array) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const Loop& loop : nest) {
    if (loop.strides[array] != 0) least = std::min(least, std::abs(loop.strides[array]));
  }
  return least;
}

/// Gives operand `array` a dense layout in `groups`, and returns the copy that makes it.
LoopNest pack(const Problem& problem, int array, AxisGroups& groups) {
  LoopNest& free = array == in_lhs ? groups.m : groups.n;
  // The copy is cheapest if it keeps the innermost axis. A conjugated operand gets the layout that
  // every BLAS can conjugate, which is the transposed one.
  bool k_is_inner = least_step(groups.k, array) < least_step(free, array);
  if (array == in_lhs ? problem.conjugate_lhs : problem.conjugate_rhs) k_is_inner = array == in_rhs;
  LoopNest copy;
  std::int64_t stride = problem.item;
  for (LoopNest* const nest :
       {k_is_inner ? &groups.k : &free, k_is_inner ? &free : &groups.k, &groups.batch}) {
    for (Loop& loop : *nest) {
      if (nest == &groups.batch && loop.strides[array] == 0) continue;
      copy.push_back({loop.extent, {std::exchange(loop.strides[array], stride), stride}});
      stride *= loop.extent;
    }
  }
  return copy;
}

void merge_groups(AxisGroups& groups) {
  for (LoopNest* const nest : {&groups.batch, &groups.m, &groups.n, &groups.k}) merge_loops(*nest);
}

void append_except(const LoopNest& nest, int skipped, LoopNest& to) {
  for (int i = 0; i < static_cast<int>(nest.size()); ++i) {
    if (i != skipped) to.push_back(nest[i]);
  }
}

/// A long sum into a small result has nothing else to share between threads.
std::int64_t choose_k_parts(const ContractionPlan& plan) {
  constexpr std::int64_t most_parts = 32;
  constexpr std::int64_t least_part_length = 256;
  constexpr double least_part_nanoseconds = 20e3;
  constexpr std::int64_t small_result = std::int64_t{128} * 128;
  const MatrixProduct& product = plan.product;
  if (product.m * product.n > small_result || product.k < 8 * std::max(product.m, product.n)) {
    return 1;
  }
  const double by_time =
      std::min<double>(plan.outer_step_nanoseconds / least_part_nanoseconds, most_parts);
  const std::int64_t parts =
      std::min({most_parts / count_of(plan.outer), product.k / least_part_length,
                static_cast<std::int64_t>(by_time)});
  return parts <= 1 ? 1 : ceil_divide(product.k, ceil_divide(product.k, parts));
}

void adopt(const Problem& problem, const AxisGroups& groups, const Choice& choice,
           ContractionPlan& plan) {
  plan.uses_blas = choice.method == Method::Blas;
  plan.is_transposed = choice.method == Method::OwnLoopTransposed;
  plan.product = product_of(problem, groups, choice);
  plan.outer.clear();
  append_except(groups.n, choice.n, plan.outer);
  append_except(groups.m, choice.m, plan.outer);
  append_except(groups.batch, no_loop, plan.outer);
  merge_loops(plan.outer);
  // One call runs through the innermost loop. If all is in the cache, nothing is lost by making
  // that the longest.
  if (!plan.outer.empty() && choice.nanoseconds < cached_nanoseconds) {
    std::swap(plan.outer[0], *std::ranges::max_element(plan.outer, {}, &Loop::extent));
  }
  plan.summed.clear();
  append_except(groups.k, choice.k, plan.summed);
  plan.outer_step_nanoseconds = choice.nanoseconds / static_cast<double>(count_of(plan.outer));
  plan.k_parts = choose_k_parts(plan);
}

/// A loop for each axis, with the strides of the operands alone.
[[gnu::always_inline]] inline AxisGroups operand_loops(const DotDimensions& dimensions,
                                                       const ArrayRef& lhs, const ArrayRef& rhs) {
  AxisGroups groups;
  const auto add_pairs = [&](const AxisList& left, const AxisList& right, LoopNest& nest) {
    for (std::size_t i = left.size(); i-- > 0;) {
      nest.push_back(
          {lhs.extent(left[i]), {byte_stride(lhs, left[i]), byte_stride(rhs, right[i])}});
    }
  };
  add_pairs(dimensions.lhs_batch, dimensions.rhs_batch, groups.batch);
  add_pairs(dimensions.lhs_contracting, dimensions.rhs_contracting, groups.k);
  for (int axis = lhs.rank() - 1; axis >= 0; --axis) {
    if (dimensions.lhs_batch.contains(axis) || dimensions.lhs_contracting.contains(axis)) continue;
    groups.m.push_back({lhs.extent(axis), {byte_stride(lhs, axis), 0}});
  }
  for (int axis = rhs.rank() - 1; axis >= 0; --axis) {
    if (dimensions.rhs_batch.contains(axis) || dimensions.rhs_contracting.contains(axis)) continue;
    groups.n.push_back({rhs.extent(axis), {0, byte_stride(rhs, axis)}});
  }
  return groups;
}

}  // namespace

AxisGroups group_axes(const DotDimensions& dimensions, const ArrayRef& lhs, const ArrayRef& rhs) {
  AxisGroups groups = operand_loops(dimensions, lhs, rhs);
  std::int64_t stride = item_bytes(lhs);
  for (LoopNest* const nest : {&groups.n, &groups.m, &groups.batch}) {
    make_dense(*nest, in_product, stride);
    stride *= count_of(*nest);
  }
  sort_loops(groups.k, in_lhs);
  merge_groups(groups);
  return groups;
}

AxisGroups group_axes(const DotDimensions& dimensions, const ArrayRef& lhs, const ArrayRef& rhs,
                      const ArrayRef& result) {
  AxisGroups groups = operand_loops(dimensions, lhs, rhs);
  int axis = result.rank();
  for (LoopNest* const nest : {&groups.n, &groups.m, &groups.batch}) {
    for (Loop& loop : *nest) loop.strides[in_product] = byte_stride(result, --axis);
  }
  sort_loops(groups.k, in_lhs);
  merge_groups(groups);
  return groups;
}

std::optional<MatrixProduct> as_tiny_product(const AxisGroups& groups, bool conjugate_lhs,
                                             bool conjugate_rhs) {
  constexpr double most_terms = 4096;
  if (std::max({groups.batch.size(), groups.m.size(), groups.n.size(), groups.k.size()}) > 1 ||
      term_count(groups) > most_terms) {
    return std::nullopt;
  }
  return product_over(innermost(groups.batch), innermost(groups.m), innermost(groups.n),
                      innermost(groups.k), conjugate_lhs, conjugate_rhs);
}

ContractionPlan plan_contraction(const AxisGroups& groups, DType dtype, bool conjugate_lhs,
                                 bool conjugate_rhs) {
  const Problem problem = {dtype, static_cast<std::int64_t>(itemsize(dtype)), conjugate_lhs,
                           conjugate_rhs};
  ContractionPlan plan;
  const Choice in_place = choose_matrices(problem, groups);
  adopt(problem, groups, in_place, plan);
  plan.nanoseconds = in_place.nanoseconds;
  const bool is_one_product =
      plan.uses_blas && groups.m.size() <= 1 && groups.n.size() <= 1 && groups.k.size() == 1;
  // Weighing the other plans takes about as long as a copy's fixed cost, for each of them.
  if (is_one_product || plan.nanoseconds < 8 * packing_nanoseconds(0)) return plan;

  for (const auto& [packs_lhs, packs_rhs] : {std::pair(true, false), {false, true}, {true, true}}) {
    AxisGroups packed = groups;
    // The contracted axes take the order of the operand that stays, or else of the larger.
    if (packs_lhs && (!packs_rhs || count_of(groups.n) > count_of(groups.m))) {
      sort_loops(packed.k, in_rhs);
    }
    std::array<LoopNest, 2> copies;
    double nanoseconds = 0;
    for (const int array : {in_lhs, in_rhs}) {
      if (!(array == in_lhs ? packs_lhs : packs_rhs)) continue;
      copies[array] = pack(problem, array, packed);
      nanoseconds += packing_nanoseconds(count_of(copies[array]) * problem.item);
    }
    if (nanoseconds >= plan.nanoseconds) continue;
    merge_groups(packed);
    const Choice choice = choose_matrices(problem, packed);
    if (nanoseconds + choice.nanoseconds >= plan.nanoseconds) continue;
    adopt(problem, packed, choice, plan);
    plan.packing = copies;
    plan.nanoseconds = nanoseconds + choice.nanoseconds;
  }
  return plan;
}

}  // namespace tenfold::cpu_kernels
