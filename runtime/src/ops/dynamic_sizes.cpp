#include "tenfold/dynamic_sizes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/ops/read_size.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/widening.h"
#include "tenfold/creation.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

/// A size that is read is written as min(symbol, limit), so that the algebra knows its bound. With
/// a limit longer than this it is the bare symbol, or a chain of truncations would grow for ever.
constexpr std::size_t longest_limit = 48;

Dim clamped(const Scalar& count, Dim limit) {
  // No axis is this long, and sums of a few such numbers do not overflow.
  constexpr std::int64_t farthest = std::int64_t{1} << 60;
  if (count.exceeds_int64()) return limit;
  const std::int64_t size = std::max<std::int64_t>(count.integer(), 0);
  return !limit.is_static() && size >= farthest ? limit : minimum(size, limit);
}

}  // namespace

Dim read_size(const Tensor& count, Dim limit) {
  if (!count.is_traced()) return clamped(count.item(), limit);
  const Dim size = bind(Op::ReadSize, SizeAttributes{limit}, {as_indices(count)}).shape()[0];
  return limit == no_limit || to_string(limit).size() > longest_limit ? size : minimum(size, limit);
}

Tensor dynamic_truncate(const Tensor& x, int axis, const Operand& size) {
  const int along = resolve_axis("dynamic_truncate", axis, x.ndim());
  if (kind(dtype_of_operand(size)) != DTypeKind::Integer) {
    fail<DTypeError>(
        "dynamic_truncate: the size must be an integer, not {}; convert it with astype, or count "
        "with sum()",
        dtype_of_operand(size));
  }
  if (!shape_of_operand(size).empty()) {
    fail<ShapeError>("dynamic_truncate: the size must be a scalar, but has shape {}",
                     shape_of_operand(size));
  }
  const Dim extent = x.shape()[along];
  const Dim count =
      size.is_tensor() ? read_size(size.tensor(), extent) : clamped(size.scalar(), extent);
  return slice_along(x, along, {0, count});
}

Tensor pad_to_match(const Tensor& x, const Tensor& reference, int axis) {
  const int along = resolve_axis("pad_to_match", axis, x.ndim());
  const Dim wanted = reference.shape()[resolve_axis("pad_to_match", axis, reference.ndim())];
  const Shape none = Shape::filled(x.shape().size(), 0);
  PadAttributes widths{none, none, Strides::filled(none.size(), 0)};
  widths.high[along] = maximum(x.shape()[along], wanted) - x.shape()[along];
  if (widths.high == none) return as_result(x);
  return bind(Op::Pad, widths, {x, make_scalar(false, x.dtype())});
}

Tensor shape_of(const Tensor& x) {
  std::vector<Tensor> extents;
  extents.reserve(x.shape().size());
  for (const Dim extent : x.shape()) extents.push_back(size_as_tensor(extent, int64));
  return on_device(extents.empty() ? zeros({0}, int64) : stack(extents), x.device());
}

Tensor shape_of(const Tensor& x, int axis) {
  return size_as_tensor(x.shape()[resolve_axis("shape_of", axis, x.ndim())], int64);
}

}  // namespace tenfold
