#include "tenfold/linalg/norms.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "extensions/errors.h"
#include "extensions/linalg/functions/operands.h"
#include "tenfold/creation.h"
#include "tenfold/custom_rules.h"
#include "tenfold/elementwise.h"
#include "tenfold/linalg/factorisations.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {
namespace {

using extensions::fail;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The axes, counted from 0.
AxisList checked_axes(std::string_view caller, const Tensor& x, const Axes& axes) {
  AxisList list;
  for (int axis = 0; axes.is_all() && axis < x.ndim(); ++axis) list.push_back(axis);
  for (const int axis : axes.list()) {
    const int from_start = axis < 0 ? axis + x.ndim() : axis;
    if (from_start < 0 || from_start >= x.ndim() || std::ranges::count(list, from_start) > 0) {
      fail<ShapeError>("{}: axis {} is given twice, or is out of range for the shape {}", caller,
                       axis, to_string(x.shape()));
    }
    list.push_back(from_start);
  }
  return list;
}

// What follows keeps the axes that it reduces.

/// The largest or the least of `sizes`, none of which is negative.
Tensor extreme(const Tensor& sizes, const AxisList& axes, bool largest) {
  auto widths = InlineVector<PadWidth>::filled(sizes.shape().size(), {});
  bool may_be_empty = false;
  for (const int axis : axes) {
    if (is_less_equal(1, sizes.shape()[axis]) == Truth::Yes) continue;
    widths[axis].high = 1;
    may_be_empty = true;
  }
  const Tensor padded = may_be_empty ? pad(sizes, widths, {largest ? 0 : infinity}) : sizes;
  return largest ? max(padded, axes, {true}) : min(padded, axes, {true});
}

/// Sums the squares as they are, and where that left the normal numbers, again with a power of two
/// taken out. So scaling adds no rounding.
Tensor euclidean(const Tensor& x, const AxisList& axes) {
  const bool is_single = real_dtype(x.dtype()) == float32;
  const double step = is_single ? 0x1p90 : 0x1p600;
  const Tensor plain = sum_squares(x, axes, {true});
  const Tensor is_tiny = plain < (is_single ? 0x1p-90 : 0x1p-900);
  const Tensor is_huge = isinf(plain);
  if (!x.is_traced() && x.device().is_cpu() && !any(is_tiny | is_huge).item<bool>()) {
    return sqrt(plain);
  }
  const Tensor scale = where(is_tiny, step, where(is_huge, 1 / step, ones_like(plain)));
  // A complex product would turn an infinity into NaN.
  Tensor total = sum_squares(real(x) * scale, axes, {true});
  if (is_complex(x.dtype())) total = total + sum_squares(imag(x) * scale, axes, {true});
  return sqrt(total) / scale;
}

Tensor power_mean(const Tensor& x, const AxisList& axes, double p) {
  const Tensor sizes = abs(x);
  const Tensor dominant = extreme(sizes, axes, p > 0);
  const Tensor scale = where((dominant > 0) & isfinite(dominant), dominant, 1);
  return scale * pow(sum(pow(sizes / scale, p), axes, {.keepdims = true}), 1 / p);
}

/// The gradient of the norm, given `unit`, which is x over its norm.
Tensor gradient_of_norm(const Tensor& unit, double p) {
  if (p == 2) return unit;
  // A polynomial has the right derivatives at 0, at every order.
  if (p > 2 && std::fmod(p, 2) == 0) return unit * pow(real(unit * conj(unit)), p / 2 - 1);
  return where(unit == 0, 0, sign(unit) * pow(abs(unit), p - 1));
}

/// The rule never multiplies by the scale, which could overflow a derivative that fits.
Tensor p_norm(const Tensor& x, const AxisList& axes, double p) {
  const auto value = [axes, p](const Tensor& y) {
    return p == 2 ? euclidean(y, axes) : power_mean(y, axes, p);
  };
  const auto rule = [axes, p](const Tensor& y, const Tensor& dy) {
    const Tensor length = p_norm(y, axes, p);
    const Tensor is_zero = length == 0;
    const Tensor unit = where(is_zero, 0, y / where(is_zero, 1, length));
    const Tensor terms = real(conj(gradient_of_norm(unit, p)) * dy);
    return std::pair(length, sum(terms, axes, {.keepdims = true}));
  };
  return custom_jvp(value, rule, {"vector_norm"})(x);
}

Tensor of_vectors(std::string_view caller, const Tensor& x, const AxisList& axes, double p) {
  if (std::isnan(p)) fail<ArgumentError>("{}: ord is NaN", caller);
  if (p == 0) return sum(x != 0, axes, {real_dtype(x.dtype()), true});
  if (p == 1) return sum(abs(x), axes, {.keepdims = true});
  return std::isinf(p) ? extreme(abs(x), axes, p > 0) : p_norm(x, axes, p);
}

Tensor of_matrices(std::string_view caller, const Tensor& a, const AxisList& axes,
                   const NormOrder& order) {
  if (order.kind == NormOrder::Frobenius) return p_norm(a, axes, 2);
  const double size = std::abs(order.number);
  if (order.kind == NormOrder::Nuclear || size == 2) {
    const Tensor values = svdvals(moveaxis(a, axes, {-2, -1}));
    const Tensor result = order.kind == NormOrder::Nuclear
                              ? sum(values, -1)
                              : squeeze(extreme(values, {values.ndim() - 1}, order.number > 0), -1);
    return expand_dims(result, axes);
  }
  if (size != 1 && size != infinity) {
    fail<ArgumentError>("{}: ord is {}, but for a matrix must be ±1, ±2, ±inf, 'fro' or 'nuc'",
                        caller, order.number);
  }
  const std::size_t summed = size == 1 ? 0 : 1;
  return extreme(sum(abs(a), axes[summed], {.keepdims = true}), {axes[1 - summed]},
                 order.number > 0);
}

/// Applies `reduce` in float32 at least.
template <class Reduce>
Tensor norm_by(const Tensor& x, const AxisList& axes, bool keepdims, Reduce reduce) {
  const DType dtype = is_inexact(x.dtype()) ? x.dtype() : float64;
  const Tensor kept = astype(reduce(astype(x, result_type(dtype, float32))), real_dtype(dtype));
  return keepdims ? kept : squeeze(kept, axes);
}

}  // namespace

Tensor vector_norm(const Tensor& x, const VectorNormOptions& options) {
  const AxisList axes = checked_axes("vector_norm", x, options.axes);
  return norm_by(x, axes, options.keepdims,
                 [&](const Tensor& y) { return of_vectors("vector_norm", y, axes, options.ord); });
}

Tensor matrix_norm(const Tensor& a, const MatrixNormOptions& options) {
  require_matrix("matrix_norm", a);
  const AxisList axes = {a.ndim() - 2, a.ndim() - 1};
  return norm_by(a, axes, options.keepdims,
                 [&](const Tensor& y) { return of_matrices("matrix_norm", y, axes, options.ord); });
}

Tensor norm(const Tensor& x, const NormOptions& options) {
  const AxisList axes = checked_axes("norm", x, options.axes);
  return norm_by(x, axes, options.keepdims, [&](const Tensor& y) {
    if (!options.ord) return p_norm(y, axes, 2);
    if (axes.size() == 2) return of_matrices("norm", y, axes, *options.ord);
    if (axes.size() != 1 || options.ord->kind != NormOrder::Number) {
      fail<ArgumentError>(
          "norm: this ord has no meaning over {} axes; name two for a matrix or one for a vector",
          axes.size());
    }
    return of_vectors("norm", y, axes, options.ord->number);
  });
}

}  // namespace tenfold::linalg
