#include "tenfold/statistics.h"

#include <limits>
#include <vector>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/widening.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold {
namespace {

/// Those of a half are float32.
Tensor deviations(const Tensor& x, const AxisList& axes) {
  const Tensor wide = astype(x, widened_float(inexact_dtype(x.dtype())));
  return wide - mean(wide, axes, {.keepdims = true});
}

Tensor mean_square(const Tensor& x, const AxisList& axes, const VarianceOptions& options) {
  const Tensor total = sum_squares(x, axes, {.keepdims = options.keepdims});
  const Tensor freedom = subtract(
      size_as_tensor(element_count(extents_of(x.shape(), axes)), float64), options.correction);
  return divide(total, astype(where(freedom > 0, freedom, std::numeric_limits<double>::quiet_NaN()),
                              total.dtype()));
}

/// A power of two that brings the squares of `x` back among the normal numbers, or else 1.
Tensor scale_for_squares(const Tensor& x, const AxisList& axes) {
  const Tensor total = sum_squares(stop_gradient(x), axes, {.keepdims = true});
  const bool is_single = total.dtype() == float32;
  const double step = is_single ? 0x1p75 : 0x1p600;
  return where(total < (is_single ? 0x1p-100 : 0x1p-900), step,
               astype(where(isinf(total), 1 / step, 1.0), total.dtype()));
}

Tensor narrowed_as(const Tensor& x, const Tensor& result) {
  return is_half(x.dtype()) ? astype(result, x.dtype()) : result;
}

Tensor accumulate(std::string_view name, Op op, const Tensor& x, std::optional<int> axis,
                  const CumulativeOptions& options) {
  if (!axis && x.ndim() != 1)
    fail<ShapeError>("{}: shape {} is not a vector's, so name an axis", name, x.shape());
  const int along = resolve_axis(name, axis.value_or(0), x.ndim());
  const DType dtype = options.dtype.value_or(accumulator_dtype(x.dtype()));
  check_dtype(name, Accepts::Number, dtype);
  Tensor totals = bind(op, AxesAttributes{{along}}, {*Converted(name, x, dtype)});
  if (!options.include_initial) return totals;
  auto widths = InlineVector<PadWidth>::filled(x.ndim(), {});
  widths[along].low = 1;
  return pad(totals, widths, {.value = op == Op::CumSum ? 0 : 1});
}

Tensor as_edge(const Tensor& edge, const Tensor& x, int axis) {
  if (edge.ndim() > 0) return edge;
  Shape shape = x.shape();
  shape[axis] = 1;
  return broadcast_to(on_device(edge, common_device("diff", {x, edge})), shape);
}

}  // namespace

Tensor var(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  check_dtype("var", Accepts::Any, x.dtype());
  const AxisList resolved = resolve_axes("var", axes, x.ndim());
  return narrowed_as(x, mean_square(deviations(x, resolved), resolved, options));
}

Tensor std(const Tensor& x, const Axes& axes, const VarianceOptions& options) {
  check_dtype("std", Accepts::Any, x.dtype());
  const AxisList resolved = resolve_axes("std", axes, x.ndim());
  const Tensor apart = deviations(x, resolved);
  const Tensor scale = scale_for_squares(apart, resolved);
  const Tensor scaled = sqrt(mean_square(apart * scale, resolved, options));
  return narrowed_as(x, scaled / reshape(scale, scaled.shape()));
}

Tensor cumulative_sum(const Tensor& x, std::optional<int> axis, const CumulativeOptions& options) {
  return accumulate("cumulative_sum", Op::CumSum, x, axis, options);
}

Tensor cumulative_prod(const Tensor& x, std::optional<int> axis, const CumulativeOptions& options) {
  return accumulate("cumulative_prod", Op::CumProd, x, axis, options);
}

Tensor diff(const Tensor& x, const DiffOptions& options) {
  check_dtype("diff", Accepts::Any, x.dtype());
  const int axis = resolve_axis("diff", options.axis, x.ndim());
  if (options.n < 0) fail<ArgumentError>("diff: n must not be negative, but is {}", options.n);
  std::vector<Tensor> parts = {x};
  if (options.prepend) parts.insert(parts.begin(), as_edge(*options.prepend, x, axis));
  if (options.append) parts.push_back(as_edge(*options.append, x, axis));
  Tensor result = parts.size() == 1 ? as_result(x) : concat(parts, axis);
  for (int i = 0; i < options.n && result.shape()[axis] != 0; ++i) {
    const Dim extent = result.shape()[axis];
    const Dim count = maximum(extent - 1, 0);
    const Tensor later = slice_along(result, axis, {extent - count, count});
    const Tensor earlier = slice_along(result, axis, {0, count});
    result = result.dtype() == bool_ ? not_equal(later, earlier) : subtract(later, earlier);
  }
  return result;
}

}  // namespace tenfold
