#include <optional>

#include "autodiff/src/modes/batch.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/manipulation.h"

namespace tenfold::detail {
namespace {

Tensor items_first(const Tensor& x, int axis, std::size_t position) {
  if (axis < -x.ndim() || axis >= x.ndim()) {
    fail<ShapeError>(
        "vmap: tensor {} of the arguments has shape {}, and so no axis {} to map over; give it "
        "another axis, or none, in in_axes",
        position, x.shape(), axis);
  }
  return moveaxis(x, axis, 0);
}

Tensor placed(const Tensor& x, bool batched, MappedAxis axis, const BatchAxis& mapped,
              std::size_t position) {
  if (!axis) {
    if (!batched) return x;
    fail<ArgumentError>(
        "vmap: tensor {} of the result depends on what is mapped, so out_axes must give it an axis",
        position);
  }
  const Tensor batch = batched ? x : repeat_for_batch(x, mapped);
  if (*axis < -batch.ndim() || *axis >= batch.ndim()) {
    fail<ShapeError>("vmap: out_axes names axis {} of tensor {} of the result, which has rank {}",
                     *axis, position, batch.ndim());
  }
  return moveaxis(batch, 0, *axis);
}

}  // namespace

std::vector<Tensor> vmap(const TensorFunction& function, std::span<const Tensor> arguments,
                         std::span<const MappedAxis> in_axes,
                         const std::function<MappedAxis(std::size_t result)>& out_axis,
                         std::optional<Dim> axis_size) {
  if (in_axes.size() != arguments.size()) {
    fail<ArgumentError>("vmap: in_axes has {} entries for {} tensor(s); give one for each",
                        in_axes.size(), arguments.size());
  }
  if (axis_size && !assume_less_equal("vmap", 0, *axis_size)) {
    fail<ShapeError>("vmap: axis_size must be at least 0, not {}", *axis_size);
  }
  Tensors operands(arguments.begin(), arguments.end());
  Mask batched;
  std::optional<Dim> size = axis_size;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    check_not_escaped("vmap", operands[i]);
    batched.push_back(in_axes[i].has_value());
    if (!in_axes[i]) continue;
    operands[i] = items_first(operands[i], *in_axes[i], i);
    const Dim extent = operands[i].shape()[0];
    if (size && !assume_equal("vmap", *size, extent)) {
      fail<ShapeError>(
          "vmap: tensor {} of the arguments (shape {}) has {} items along axis {}, but {} {}; "
          "check in_axes",
          i, arguments[i].shape(), extent, *in_axes[i],
          axis_size ? "axis_size is" : "an earlier one has", *size);
    }
    size = size.value_or(extent);
    if (extent == *size) continue;
    Shape shape = operands[i].shape();
    shape[0] = *size;
    operands[i] = conformed(std::move(operands[i]), shape);
  }
  if (!size) {
    fail<ArgumentError>(
        "vmap: no tensor is mapped; give one an axis in in_axes, or pass axis_size");
  }
  const BatchAxis mapped{*size, home_of(operands, batched)};
  Batch results = run_batched(function, operands, batched, mapped);
  for (std::size_t i = 0; i < results.values.size(); ++i) {
    Tensor& x = results.values[i];
    x = placed(as_result(x), results.batched[i], out_axis(i), mapped, i);
  }
  return std::move(results.values);
}

}  // namespace tenfold::detail
