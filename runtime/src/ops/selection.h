#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/src/primitives/attributes.h"
#include "tenfold/indexing.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// The elements that a NumPy-style index picks from an array.
struct Selection {
  /// What the slices and integers leave of each axis. Axes that tensors index stay whole.
  SliceAttributes region;
  /// The axes that slices cover, which are also axes of the result.
  AxisList sliced_axes;
  /// The axes that tensors index, and for each the positions: in range, not negative, and
  /// broadcastable to `batch`.
  AxisList indexed_axes;
  std::vector<Tensor> positions;
  /// The shape that all tensors broadcast to, and how many sliced axes precede it in the result.
  Shape batch;
  int batch_at = 0;
  /// The shape of `array[index]`.
  Shape shape;
  /// With `MaskUse::Keep`, the mask and its axes. They count as sliced, but `batch` is [1] and
  /// stands for them in `shape`.
  std::optional<Tensor> mask;
  AxisList masked_axes;
};

/// Whether a bool tensor becomes the positions where it is true, or, being the only tensor among
/// the items, is kept as it is.
enum class MaskUse : std::uint8_t { FindPositions, Keep };

/// Where `x` is read or updated with this index and value; a DeviceError if there is no one place.
Device indexing_device(std::string_view op, const Tensor& x, std::span<const Index> index,
                       const Operand& value = 0);

/// Throws IndexError, in the name of `op`, if the index is malformed or out of range.
Selection select(std::string_view op, const Shape& array, std::span<const Index> index,
                 MaskUse mask_use = MaskUse::FindPositions);

/// Integer indices into an axis, with negative ones counted from its end. One out of range is an
/// IndexError, now or when the compiled code runs.
Tensor checked_positions(std::string_view op, const Tensor& indices, Dim extent, int axis);

/// For each axis of a mask, the positions of its true elements in row-major order. They are on
/// the CPU, which must learn their number in any case.
std::vector<Tensor> true_positions(const Tensor& mask);

}  // namespace tenfold
