#include "tenfold/reductions.h"

#include <cstdint>
#include <ranges>
#include <vector>

#include "autodiff/src/rules/elementwise.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/sizes.h"
#include "runtime/src/ops/slicing.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace tenfold {
namespace {

const AxisList& axes_of(const Application& use) {
  return std::get<AxesAttributes>(use.attributes).axes;
}

Tensor sum_rows(const Application& use, const Tensor& x) {
  return axes_of(use).empty() ? x : bind(Op::Sum, use.attributes, {x});
}

/// Something of the result's shape, repeated to that of the operand.
Tensor along_rows(const Application& use, const Tensor& x) {
  const TensorType& operand = use.types[0];
  if (axes_of(use).empty()) return x;
  return bind(Op::Broadcast,
              BroadcastAttributes{operand.shape, other_axes(axes_of(use), operand.rank())}, {x});
}

/// For each element, the product of the others along the last axis, which has at least two. Halves
/// are multiplied up a tree and back down it, with no division, so zeros are right at every order.
Tensor cofactors_along_last(Tensor x) {
  struct Level {
    Tensor left;
    Tensor right;
    std::int64_t count;
  };
  const int last = x.ndim() - 1;
  std::vector<Level> levels;
  while (true) {
    const std::int64_t count = x.size(last);
    const std::int64_t half = (count + 1) / 2;
    Tensor right = slice_along(x, last, {half, count - half});
    if (count % 2 == 1) {
      auto widths = InlineVector<PadWidth>::filled(x.ndim(), {});
      widths.back().high = 1;
      right = pad(right, widths, {.value = 1});
    }
    levels.push_back({slice_along(x, last, {0, half}), std::move(right), count});
    if (half == 1) break;
    x = levels.back().left * levels.back().right;
  }
  Tensor others;
  for (const auto& [left, right, count] : std::views::reverse(levels)) {
    const auto times_others = [&](const Tensor& y) {
      return others.defined() ? chain_multiply(others, y) : y;
    };
    others =
        concat({times_others(right), slice_along(times_others(left), last, {0, count / 2})}, last);
  }
  return others;
}

/// The same for a symbolic number of factors, whose tree has no known depth: the product of those
/// before each element, times that of those after it.
Tensor cofactors_by_scans(const Tensor& x) {
  const Tensor factors = moveaxis(x, -1, 0);
  const Tensor one = ones({x.shape().begin(), x.shape().end() - 1}, x.dtype(), x.device());
  const auto step = [](std::span<const Tensor> given) {
    return Tensors{given[0] * given[1], given[0]};
  };
  const auto so_far = [&](bool reverse) {
    return detail::scan(step, {&one, 1}, {&factors, 1}, {.reverse = reverse})[1];
  };
  return moveaxis(chain_multiply(so_far(false), so_far(true)), 0, -1);
}

/// The derivative of a product in each of its factors.
Tensor cofactors(const Application& use) {
  const Tensor& x = use.operands[0];
  const Dim count = element_count(extents_of(x.shape(), axes_of(use)));
  if (surely_at_most(count, 1)) return scalar(1, x.dtype());

  const AxisList kept = other_axes(axes_of(use), x.ndim());
  const AxisList order = joined(kept, axes_of(use));
  const Tensor rows = reshape(permute_dims(x, order), joined(extents_of(x.shape(), kept), {count}));
  const Tensor others = count.is_static() ? cofactors_along_last(rows) : cofactors_by_scans(rows);
  return moveaxis(reshape(others, extents_of(x.shape(), order)), Axes::all(), order);
}

Tensor push_prod(const Application& use, const Refs<Tensor>& tangents) {
  return sum_rows(use, chain_multiply(tangents[0], cofactors(use)));
}

Tensor pull_prod(const Application& use, const Tensor& cotangent) {
  return chain_conjugate(along_rows(use, cotangent), cofactors(use));
}

/// The elements that a `max` or a `min` could have come from, which share its derivative.
struct Ties {
  Tensor marked;
  Tensor count;
};

Ties find_ties(const Application& use) {
  const Tensor& x = use.operands[0];
  const Tensor marked = (x == along_rows(use, use.result)) | isnan(x);
  return {marked, sum_rows(use, astype(marked, x.dtype()))};
}

Tensor push_extreme(const Application& use, const Refs<Tensor>& tangents) {
  const auto [marked, count] = find_ties(use);
  return sum_rows(use, where(marked, tangents[0], 0)) / count;
}

Tensor pull_extreme(const Application& use, const Tensor& cotangent) {
  const auto [marked, count] = find_ties(use);
  return where(marked, along_rows(use, cotangent / count), 0);
}

}  // namespace

constexpr Rule sum_rule = linear_rule<along_rows>;
constexpr Rule prod_rule{always_reads<0b1>, push_prod, to_first<pull_prod>};
constexpr Rule extreme_element_rule{always_reads<0b1, true>, push_extreme, to_first<pull_extreme>};

}  // namespace tenfold
