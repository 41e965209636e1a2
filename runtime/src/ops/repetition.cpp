#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/flattening.h"
#include "runtime/src/ops/read_size.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/index_errors.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/widening.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"
#include "tenfold/sorting.h"
#include "tenfold/statistics.h"

namespace tenfold {
namespace {

void check_count(std::string_view op, Dim count) {
  if (!assume_less_equal(op, 0, count))
    fail<ArgumentError>("{}: the count {} is negative", op, count);
}

/// A view with a new axis of `count` copies, which is axis `added`.
Tensor with_copies(std::string_view op, const Tensor& x, int added, Dim count) {
  Shape spread = x.shape();
  spread.insert(spread.begin() + added, count);
  check_size(op, {x.dtype(), spread});
  return broadcast_in_dim(x, spread, other_axes({added}, x.ndim() + 1));
}

/// The copies are either of each position along the axis, or of the whole of it.
Tensor repeated(std::string_view op, const Tensor& x, int axis, Dim count, bool of_each) {
  check_count(op, count);
  Shape shape = x.shape();
  Tensor source = x;
  int added = of_each ? axis + 1 : axis;
  if (x.ndim() == max_rank) {
    // The axes on each side of the new one are merged, to leave room for it.
    source = reshape(x, {element_count(Shape(shape.begin(), shape.begin() + added)),
                         element_count(Shape(shape.begin() + added, shape.end()))});
    added = 1;
  }
  const Tensor copies = with_copies(op, source, added, count);
  shape[axis] = shape[axis] * count;
  return reshape(copies, shape);
}

Tensor checked_counts(const Tensor& counts) {
  if (counts.is_traced()) {
    // What is wrong is moved to where it cannot count from the end.
    const Tensor is_too_many = sum(counts, Axes::all(), {.dtype = float64}) >= too_many;
    return bind(Op::CheckIndex, CheckIndexAttributes{too_many, 0, "repeat"},
                {where((counts < 0) | is_too_many, INT64_MIN, counts)});
  }
  const InterpreterScope eager(nullptr);
  if (counts.size() > 0)
    check_count("repeat", std::max(min(counts).item<std::int64_t>(), -too_many));
  // A sum that is below the limit has not wrapped.
  if (sum(counts, Axes::all(), {.dtype = float64}).item<double>() >= too_many) {
    fail<ShapeError>("repeat: the counts come to more elements than a tensor can have");
  }
  return counts;
}

}  // namespace

Tensor tile(const Tensor& x, const Shape& counts) {
  const int added = std::max(static_cast<int>(counts.size()) - x.ndim(), 0);
  Tensor result = reshape(x, joined(Shape::filled(added, 1), x.shape()));
  const int first = result.ndim() - static_cast<int>(counts.size());
  for (int axis = result.ndim() - 1; axis >= first; --axis) {
    if (counts[axis - first] != 1)
      result = repeated("tile", result, axis, counts[axis - first], false);
  }
  return as_result(result);
}

Tensor repeat(const Tensor& x, Dim count, std::optional<int> axis) {
  const Tensor source = axis ? x : flattened(x);
  const int along = resolve_axis("repeat", axis.value_or(0), source.ndim());
  return as_result(repeated("repeat", source, along, count, true));
}

Tensor repeat(const Tensor& x, const Tensor& counts, std::optional<int> axis) {
  check_dtype("repeat", Accepts::Integer, counts.dtype());
  const Tensor source = axis ? x : flattened(x);
  const int along = resolve_axis("repeat", axis.value_or(0), source.ndim());
  const Shape each = {source.shape()[along]};
  check_broadcasts_to("repeat", counts.shape(), each);
  const Tensor checked = checked_counts(broadcast_to(astype(as_indices(counts), int64), each));
  const Tensor slots = iota({read_size(sum(checked))}, 0, int64, checked.device());
  return take(source, searchsorted(cumulative_sum(checked), slots, {.side = Side::Right}), along);
}

}  // namespace tenfold
