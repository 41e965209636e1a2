#include <algorithm>
#include <variant>
#include <vector>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/small_tensors.h"
#include "runtime/src/ops/flattening.h"
#include "runtime/src/ops/index_vectors.h"
#include "runtime/src/ops/plain_views.h"
#include "runtime/src/ops/selection.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/indexing.h"

namespace tenfold {
namespace {

Tensor gather_selection(const Tensor& region, const Selection& selection) {
  const Shape batch = without_ones(selection.batch);
  const int batch_rank = static_cast<int>(batch.size());
  IndexVectors vectors(batch);
  vectors.add_components(selection, 0);
  GatherAttributes attributes{
      {.collapsed_slice_dims = other_axes(selection.sliced_axes, region.ndim()),
       .start_index_map = vectors.array_axes(),
       .index_vector_dim = batch_rank},
      region.shape()};
  for (const int axis : selection.indexed_axes) attributes.slice_sizes[axis] = 1;
  for (int i = 0; i < std::ssize(selection.sliced_axes); ++i) {
    attributes.dimensions.offset_dims.push_back(i < selection.batch_at ? i : i + batch_rank);
  }
  return bind(Op::Gather, attributes, {region, vectors.indices()});
}

[[gnu::noinline]] Tensor read_any_selection(std::string_view op, const Tensor& x,
                                            std::span<const Index> index) {
  const Device device = indexing_device(op, x, index);
  const Selection selection = select(op, x.shape(), index);
  const Tensor region = on_device(slice_region(x, selection.region), device);
  const bool is_view = selection.positions.empty() && selection.batch.empty();
  if (is_view) return reshape(region, selection.shape);
  if (is_empty(selection.shape)) return zeros(selection.shape, x.dtype(), device);
  return reshape(
      selection.positions.empty() ? as_result(region) : gather_selection(region, selection),
      selection.shape);
}

Tensor read_selection(std::string_view op, const Tensor& x, std::span<const Index> index) {
  Tensor view = view_if_plain(x, index);
  return view.defined() ? std::move(view) : read_any_selection(op, x, index);
}

void check_integers(std::string_view op, const Tensor& indices) {
  if (kind(indices.dtype()) != DTypeKind::Integer) {
    fail<DTypeError>("{}: indices must be integers, not {}", op, indices.dtype());
  }
}

/// `shape` with `extent` along `axis`.
Shape with_extent(Shape shape, int axis, Dim extent) {
  shape[axis] = extent;
  return shape;
}

}  // namespace

Tensor Tensor::operator[](const Index& index) const {
  const TensorImpl& impl = TensorImpl::of(*this);
  const auto* const position = std::get_if<std::int64_t>(&index.item());
  if (position != nullptr && impl.type.rank() == 1 && *position >= 0 &&
      *position < impl.type.shape[0].bits() && is_plain(impl)) {
    return element_of(*this, *position * impl.strides[0]);
  }
  return read_selection("index", *this, {&index, 1});
}
Tensor Tensor::operator[](std::span<const Index> index) const {
  return read_selection("index", *this, index);
}

Tensor Tensor::operator[](std::initializer_list<Index> index) const {
  return read_selection("index", *this, index);
}

Tensor take(const Tensor& x, const Tensor& indices, std::optional<int> axis) {
  check_integers("take", indices);
  std::vector<Index> index(axis ? resolve_axis("take", *axis, x.ndim()) : 0, Slice{});
  index.emplace_back(indices);
  return read_selection("take", axis ? x : flattened(x), index);
}

Tensor take_along_axis(const Tensor& x, const Tensor& indices, int axis) {
  constexpr std::string_view op = "take_along_axis";
  check_integers(op, indices);
  const Index index = indices;
  const Device device = indexing_device(op, x, {&index, 1});
  const int along = resolve_axis(op, axis, x.ndim());
  if (indices.ndim() != x.ndim()) {
    fail<ShapeError>("{}: the indices, of shape {}, must have the rank of shape {}", op,
                     indices.shape(), x.shape());
  }
  const Dim extent = x.shape()[along];
  const Shape shape = broadcast_shape(op, with_extent(x.shape(), along, 1), indices.shape());
  if (is_empty(shape)) return zeros(shape, x.dtype(), device);

  // Other axes of extent 1 are left out, to leave room for that of the index vectors.
  AxisList kept;
  AxisList batching;
  int collapsed = 0;
  for (int i = 0; i < x.ndim(); ++i) {
    if (i == along) {
      collapsed = static_cast<int>(kept.size());
    } else if (shape[i] != 1) {
      batching.push_back(static_cast<int>(kept.size()));
    } else {
      continue;
    }
    kept.push_back(i);
  }
  const auto spread = [&](const Tensor& y, const Shape& to) {
    return reshape(broadcast_to(y, to), extents_of(to, kept));
  };
  const Tensor positions =
      spread(on_device(checked_positions(op, indices, extent, along), device), shape);
  const GatherDimensions dimensions{.collapsed_slice_dims = {collapsed},
                                    .start_index_map = {collapsed},
                                    .operand_batching_dims = batching,
                                    .start_indices_batching_dims = batching,
                                    .index_vector_dim = positions.ndim()};
  return reshape(gather(spread(x, with_extent(shape, along, extent)), positions, dimensions,
                        Shape::filled(kept.size(), 1)),
                 shape);
}

}  // namespace tenfold
