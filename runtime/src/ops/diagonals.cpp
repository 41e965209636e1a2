#include <algorithm>
#include <cstdint>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"
#include "tenfold/symbolic_ops.h"

namespace tenfold {
namespace {

/// A diagonal this far out misses any matrix, and sums with it cannot overflow.
std::int64_t clamp_offset(std::int64_t k) {
  constexpr std::int64_t farthest = std::int64_t{1} << 61;
  return std::clamp(k, -farthest, farthest);
}

/// `compare(j, i + k)` for each row i and column j.
Tensor compare_with_diagonal(Tensor (*compare)(const Operand&, const Operand&), Dim rows,
                             Dim columns, Dim k, Device device) {
  const Tensor row = iota({rows, 1}, 0, int64, device);
  return compare(iota({columns}, 0, int64, device), k == 0 ? row : add(row, k));
}

Tensor triangle(std::string_view op, Tensor (*keeps)(const Operand&, const Operand&),
                const Tensor& x, Dim k) {
  if (x.ndim() < 2) fail<ShapeError>("{}: shape {} has fewer than two axes", op, x.shape());
  if (is_empty(x.shape())) return zeros_like(x);
  return where(
      compare_with_diagonal(keeps, x.shape()[x.ndim() - 2], x.shape().back(), k, x.device()), x,
      false);
}

Tensor diagonal_of(std::string_view op, const Tensor& x, const DiagonalOptions& options) {
  const AxisList pair = resolve_axis_list(op, {options.axis1, options.axis2}, x.ndim());
  const std::int64_t k = clamp_offset(options.offset);
  const Dim first_row = minimum(std::max<std::int64_t>(-k, 0), x.shape()[pair[0]]);
  const Dim first_column = minimum(std::max<std::int64_t>(k, 0), x.shape()[pair[1]]);
  const Dim count = minimum(x.shape()[pair[0]] - first_row, x.shape()[pair[1]] - first_column);
  SliceAttributes block = whole_region(x.shape());
  restrict_region(block, pair[0], {first_row, count});
  restrict_region(block, pair[1], {first_column, count});

  AxisList targets = AxisList::filled(x.ndim(), x.ndim() - 2);
  int next = 0;
  for (const int axis : other_axes(pair, x.ndim())) targets[axis] = next++;
  return bind(Op::Diagonal, AxesAttributes{targets}, {slice_region(x, block)});
}

}  // namespace

Tensor eye(Dim rows, const EyeOptions& options) {
  const Shape shape = {rows, options.columns.value_or(rows)};
  check_size("eye", {options.dtype, shape});
  if (is_empty(shape)) return zeros(shape, options.dtype, options.device);
  return astype(
      compare_with_diagonal(equal, shape[0], shape[1], clamp_offset(options.k), options.device),
      options.dtype);
}

Tensor tril(const Tensor& x, std::int64_t k) {
  return triangle("tril", less_equal, x, clamp_offset(k));
}
Tensor triu(const Tensor& x, std::int64_t k) {
  return triangle("triu", greater_equal, x, clamp_offset(k));
}
Tensor tril(const Tensor& x, Dim k) {
  return k.is_static() ? tril(x, k.value()) : triangle("tril", less_equal, x, k);
}
Tensor triu(const Tensor& x, Dim k) {
  return k.is_static() ? triu(x, k.value()) : triangle("triu", greater_equal, x, k);
}

Tensor diagonal(const Tensor& x, const DiagonalOptions& options) {
  return diagonal_of("diagonal", x, options);
}

Tensor trace(const Tensor& x, const DiagonalOptions& options) {
  return sum(diagonal_of("trace", x, options), -1);
}

Tensor embed_diagonal(const Tensor& x, std::int64_t k) {
  if (x.ndim() == 0) fail<ShapeError>("embed_diagonal: a tensor of rank 0 has no axis to embed");
  const Dim margin = std::abs(clamp_offset(k));
  const Dim side = x.shape().back() + margin;
  Shape shape = x.shape();
  shape.back() = side;
  shape.push_back(side);
  check_size("embed_diagonal", {x.dtype(), shape});

  auto widths = InlineVector<PadWidth>::filled(x.ndim(), {});
  widths.back().high = margin;
  // Above the main diagonal an element's position in `x` is its row, and below it, its column.
  const Tensor spread = expand_dims(k == 0 ? x : pad(x, widths), k >= 0 ? -1 : -2);
  return where(compare_with_diagonal(equal, side, side, clamp_offset(k), x.device()), spread,
               false);
}

Tensor diag(const Tensor& x, std::int64_t k) {
  if (x.ndim() == 1) return embed_diagonal(x, k);
  if (x.ndim() == 2) return diagonal(x, {.offset = k});
  fail<ShapeError>("diag: takes a vector or a matrix, not shape {}; use diagonal or embed_diagonal",
                   x.shape());
}

}  // namespace tenfold
