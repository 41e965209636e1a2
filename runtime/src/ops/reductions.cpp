#include "tenfold/reductions.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/flattening.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/composite.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace tenfold {
namespace {

Tensor with_kept_axes(Tensor reduced, const AxisList& axes, bool keepdims) {
  return keepdims ? expand_dims(reduced, axes) : std::move(reduced);
}

Tensor reduce(Op op, const Tensor& x, const AxisList& axes, DType dtype) {
  return bind(op, AxesAttributes{axes}, {*Converted(info(op).name, x, dtype)});
}

/// Converting a whole mask to count it would take eight times its memory, so eager code converts a
/// piece at a time. Integers wrap, so the order changes nothing.
Tensor accumulate_integers(Op op, const Tensor& x, const AxisList& axes, DType dtype) {
  const std::int64_t piece_elements = x.device().is_cpu() ? 1 << 20 : 1 << 25;
  if (x.dtype() == dtype || axes.empty() || active_interpreter() != nullptr ||
      x.size() <= piece_elements) {
    return reduce(op, x, axes, dtype);
  }
  const int axis = std::ranges::max(axes, {}, [&](int candidate) { return x.size(candidate); });
  const std::int64_t extent = x.size(axis);
  // Pieces that are short along the axis would spend their time on being combined.
  const std::int64_t length = std::max<std::int64_t>(piece_elements / (x.size() / extent), 64);
  Tensor total;
  for (std::int64_t start = 0; start < extent; start += length) {
    const Tensor piece = slice_along(x, axis, {start, std::min(length, extent - start)});
    const Tensor part = reduce(op, piece, axes, dtype);
    total = start == 0 ? part : op == Op::Sum ? total + part : total * part;
  }
  return total;
}

Tensor accumulate(Op op, const Tensor& x, const Axes& axes, const AccumulateOptions& options) {
  const AxisList resolved = resolve_axes(info(op).name, axes, x.ndim());
  const DType dtype = options.dtype.value_or(accumulator_dtype(x.dtype()));
  if (dtype == bool_) op = op == Op::Sum ? Op::Any : Op::All;
  return with_kept_axes(kind(dtype) == DTypeKind::Integer
                            ? accumulate_integers(op, x, resolved, dtype)
                            : reduce(op, x, resolved, dtype),
                        resolved, options.keepdims);
}

Tensor reduce_as(DType dtype, Op op, const Tensor& x, const Axes& axes, bool keepdims) {
  const AxisList resolved = resolve_axes(info(op).name, axes, x.ndim());
  return with_kept_axes(reduce(op, x, resolved, dtype), resolved, keepdims);
}

/// For no elements the primitives give the far end of the dtype's range, which is no element.
Tensor extreme_element(Op op, const Tensor& x, const Axes& axes, bool keepdims) {
  const std::string_view name = info(op).name;
  const AxisList resolved = resolve_axes(name, axes, x.ndim());
  for (const int axis : resolved) {
    if (!assume_less_equal(name, 1, x.shape()[axis])) {
      fail<ShapeError>("{}: axis {} of shape {} is empty, so there is no element to give", name,
                       axis, x.shape());
    }
  }
  return with_kept_axes(reduce(op, x, resolved, x.dtype()), resolved, keepdims);
}

TensorType position_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands) {
  const TensorType& x = operands[0];
  const std::string_view op = attributes.definition->name;
  check_dtype(op, Accepts::Ordered, x.dtype);
  if (!assume_less_equal(op, 1, x.shape[attributes.axes[0]])) {
    fail<ShapeError>("{}: axis {} of shape {} is empty, so there is no position to give", op,
                     attributes.axes[0], x.shape);
  }
  return {int64, extents_of(x.shape, other_axes(attributes.axes, x.rank())), x.device};
}

/// 0 up to `count` along one axis of an array like `x`, with an extent of 1 along the others.
Tensor positions_along(const Tensor& x, int axis, Dim count) {
  Shape shape = Shape::filled(x.shape().size(), 1);
  shape[axis] = count;
  return iota(shape, axis, int64, x.device());
}

/// If the axis holds a NaN, the extremum is NaN and equals nothing, so only NaNs are marked.
Tensor search_whole(Op extremum, const Tensor& x, int axis) {
  Tensor marked = x == reduce_as(x.dtype(), extremum, x, axis, true);
  if (is_inexact(x.dtype())) marked = marked | isnan(x);
  const Tensor positions = positions_along(x, axis, x.shape()[axis]);
  return min(where(marked, positions, std::numeric_limits<std::int64_t>::max()), axis);
}

/// Finds the first block that holds the extremum, and then searches that one alone. A last block
/// moves back to end with the axis, and is chosen only if what it repeats holds no extremum.
Tensor search_in_blocks(Op extremum, const Tensor& x, int axis) {
  const std::int64_t extent = x.size(axis);
  // Near the square root, so that both searches are short.
  const std::int64_t length = std::int64_t{1}
                              << std::bit_width(static_cast<std::uint64_t>(extent)) / 2;
  const auto extremes_of = [&](std::int64_t start, std::int64_t blocks) {
    Shape split = x.shape();
    split[axis] = length;
    split.insert(split.begin() + axis, blocks);
    const Tensor part = slice_along(x, axis, {start, blocks * length});
    return reduce(extremum, reshape(part, split), {axis + 1}, x.dtype());
  };
  const Tensor extremes =
      concat({extremes_of(0, (extent - 1) / length), extremes_of(extent - length, 1)}, axis);
  const Tensor start = minimum(search_whole(extremum, extremes, axis) * length, extent - length);
  const Tensor block =
      take_along_axis(x, expand_dims(start, axis) + positions_along(x, axis, length), axis);
  return start + search_whole(extremum, block, axis);
}

/// The CPU fuses no op on an array of 2^30 elements, and would store a position for each of them.
template <Op Extremum>
Tensor first_extreme_position(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  constexpr std::int64_t least_unfused = std::int64_t{1} << 30;
  constexpr std::int64_t shortest_in_blocks = 1024;
  const Tensor& x = operands[0];
  const int axis = attributes.axes[0];
  const bool in_blocks = is_static(x.shape()) && x.size() >= least_unfused &&
                         x.size(axis) >= shortest_in_blocks && x.ndim() < max_rank;
  return in_blocks ? search_in_blocks(Extremum, x, axis) : search_whole(Extremum, x, axis);
}

template <auto Kernel>
void run_position_kernel(const CompositeAttributes& attributes, const Refs<ArrayRef>& operands,
                         const ArrayRef& result) {
  Kernel(operands[0], attributes.axes[0], result);
}

constexpr Composite argmax_definition{"argmax", position_type, first_extreme_position<Op::Max>,
                                      run_position_kernel<cpu_kernels::argmax>};
constexpr Composite argmin_definition{"argmin", position_type, first_extreme_position<Op::Min>,
                                      run_position_kernel<cpu_kernels::argmin>};

Tensor extreme_position(const Composite& definition, const Tensor& x, std::optional<int> axis,
                        bool keepdims) {
  const int along = axis ? resolve_axis(definition.name, *axis, x.ndim()) : 0;
  const Tensor searched = axis ? x : flattened(x);
  return with_kept_axes(bind(Op::Composite, CompositeAttributes{&definition, {along}}, {searched}),
                        axis ? AxisList{along} : axis_range(0, x.ndim()), keepdims);
}

}  // namespace

std::vector<const Composite*> reduction_composites() {
  return {&argmax_definition, &argmin_definition};
}

Tensor sum(const Tensor& x, const Axes& axes, const AccumulateOptions& options) {
  return accumulate(Op::Sum, x, axes, options);
}

Tensor prod(const Tensor& x, const Axes& axes, const AccumulateOptions& options) {
  return accumulate(Op::Prod, x, axes, options);
}

Tensor mean(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  if (is_half(x.dtype())) return astype(mean(astype(x, float32), axes, options), x.dtype());
  const AxisList resolved = resolve_axes("mean", axes, x.ndim());
  const DType dtype = inexact_dtype(x.dtype());
  const Tensor total = reduce(Op::Sum, x, resolved, dtype);
  const Tensor count =
      size_as_tensor(element_count(extents_of(x.shape(), resolved)), real_dtype(dtype));
  // Complex division would spread an infinity in one part to the other as NaN.
  return with_kept_axes(
      is_complex(dtype) ? complex(real(total) / count, imag(total) / count) : total / count,
      resolved, options.keepdims);
}

Tensor sum_squares(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  if (is_half(x.dtype())) return astype(sum_squares(astype(x, float32), axes, options), x.dtype());
  const AxisList resolved = resolve_axes("sum_squares", axes, x.ndim());
  const Tensor squares = is_complex(x.dtype())
                             ? square(real(x)) + square(imag(x))
                             : square(*Converted("sum_squares", x, accumulator_dtype(x.dtype())));
  return sum(squares, resolved, {.keepdims = options.keepdims});
}

Tensor max(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return extreme_element(Op::Max, x, axes, options.keepdims);
}

Tensor min(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return extreme_element(Op::Min, x, axes, options.keepdims);
}

Tensor any(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce_as(bool_, Op::Any, x, axes, options.keepdims);
}

Tensor all(const Tensor& x, const Axes& axes, const ReduceOptions& options) {
  return reduce_as(bool_, Op::All, x, axes, options.keepdims);
}

Tensor argmax(const Tensor& x, std::optional<int> axis, const ReduceOptions& options) {
  return extreme_position(argmax_definition, x, axis, options.keepdims);
}

Tensor argmin(const Tensor& x, std::optional<int> axis, const ReduceOptions& options) {
  return extreme_position(argmin_definition, x, axis, options.keepdims);
}

}  // namespace tenfold
