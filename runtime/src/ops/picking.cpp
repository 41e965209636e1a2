#include "runtime/src/ops/picking.h"

#include "runtime/src/core/axes.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

Tensor gather_in_rows(const Tensor& x, const Tensor& positions) {
  const int last = x.ndim() - 1;
  if (is_empty(positions.shape())) return zeros(positions.shape(), x.dtype(), x.device());
  // A gather needs an element to clamp to, even if it turns out to take none.
  auto widths = InlineVector<PadWidth>::filled(x.ndim(), {});
  widths[last].high = maximum(1 - x.shape()[last], 0);
  const GatherDimensions dimensions{.collapsed_slice_dims = {last},
                                    .start_index_map = {last},
                                    .operand_batching_dims = axis_range(0, last),
                                    .start_indices_batching_dims = axis_range(0, last),
                                    .index_vector_dim = positions.ndim()};
  return gather(widths[last].high == 0 ? x : pad(x, widths), positions, dimensions,
                Shape::filled(x.ndim(), 1));
}

}  // namespace

Tensor pick(const Tensor& x, const Tensor& positions) {
  if (x.ndim() < max_rank) return gather_in_rows(x, positions);
  // This leaves room for the axis of the index vectors.
  const Dim rows = element_count(Shape(x.shape().begin(), x.shape().end() - 1));
  const auto as_matrix = [&](const Tensor& y) { return reshape(y, {rows, y.shape().back()}); };
  return reshape(gather_in_rows(as_matrix(x), as_matrix(positions)), positions.shape());
}

}  // namespace tenfold
