#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tenfold/operand.h"
#include "tenfold/tensor.h"

// Negative axes count from the end. What is called a view shares its operand's storage.

namespace tenfold {

/// A view whose axis i is axis `axes[i]` of `x`.
Tensor permute_dims(const Tensor& x, const AxisList& axes);
/// A view with the last two axes swapped.
Tensor matrix_transpose(const Tensor& x);
/// A view with the `source` axes at `destination`, and the others in their old order.
Tensor moveaxis(const Tensor& x, const Axes& source, const Axes& destination);

/// The same elements in row-major order: a view where strides allow, else a copy. One extent may
/// be -1, and is then worked out.
Tensor reshape(const Tensor& x, const Shape& shape);
/// A view without these axes, whose extents must be 1; by default, without all of extent 1.
Tensor squeeze(const Tensor& x, const Axes& axes = Axes::all());
/// A view with axes of extent 1 at these positions of the result.
Tensor expand_dims(const Tensor& x, const Axes& axes = 0);

/// The shape that NumPy's broadcasting gives. A symbolic extent is never stretched.
Shape broadcast_shapes(const std::vector<Shape>& shapes);
/// A view that repeats `x`, whose axes line up with the last of `shape`.
Tensor broadcast_to(const Tensor& x, const Shape& shape);
/// A view that repeats `x`, whose axis i, of the same extent or 1, becomes axis `axes[i]`.
Tensor broadcast_in_dim(const Tensor& x, const Shape& shape, const AxisList& axes);

/// Views that have the shape of all of them.
std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors);

/// With `Cartesian`, the first vector runs along axis 1 and the second along axis 0.
enum class GridIndexing : std::uint8_t { Cartesian, Matrix };

/// For each vector, a view that runs through it along an axis of its own, and repeats it along
/// those of the others.
std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors,
                             GridIndexing indexing = GridIndexing::Cartesian);

/// Copies of `x` side by side. The counts line up with its last axes, and may add axes in front.
Tensor tile(const Tensor& x, const Shape& counts);

/// Each position along `axis`, or of the flattened tensor, so many times over. A tensor has one
/// count or one for each position, and makes the size depend on data. A negative count is an
/// ArgumentError, or in compiled code an IndexError.
Tensor repeat(const Tensor& x, Dim count, std::optional<int> axis = {});
Tensor repeat(const Tensor& x, const Tensor& counts, std::optional<int> axis = {});

/// Python's `start:stop:step`. Negative bounds count from the end, and any bound is clamped to the
/// axis; as it is a Dim, it is at least -2^62. `Slice{}` is the whole axis.
struct Slice {
  std::optional<Dim> start = {};
  std::optional<Dim> stop = {};
  std::int64_t step = 1;
};

/// A view, with one slice for each of the first axes.
Tensor slice(const Tensor& x, const std::vector<Slice>& slices);
/// A view with these axes reversed.
Tensor flip(const Tensor& x, const Axes& axes = Axes::all());

/// How many elements go before, after and between those of an axis. Negative edges crop.
struct PadWidth {
  Dim low = 0;
  Dim high = 0;
  std::int64_t interior = 0;
};

struct PadOptions {
  /// A number or a rank-0 tensor, which is converted to the dtype of `x`.
  OwnedOperand value = 0;
};

/// Takes one width for each axis, or one for all.
Tensor pad(const Tensor& x, const InlineVector<PadWidth>& widths, const PadOptions& options = {});

/// Joins along an axis that they have, or flattened if it is `std::nullopt`. Dtypes promote.
Tensor concat(const std::vector<Tensor>& tensors, std::optional<int> axis = 0);
/// Joins along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, int axis = 0);
/// A view for each position along `axis`, without that axis.
std::vector<Tensor> unstack(const Tensor& x, int axis = 0);

/// Moves elements towards higher indexes, and those that fall off come back at the start. Takes one
/// shift for each axis, or one for all. With no axes given, it rolls the flattened tensor.
Tensor roll(const Tensor& x, const InlineVector<std::int64_t>& shifts,
            const Axes& axes = Axes::all());
Tensor roll(const Tensor& x, std::int64_t shift, const Axes& axes = Axes::all());

/// Each matrix in the last two axes, with zeros above, or below, diagonal `k`. Here and below,
/// positive diagonals lie above the main one.
Tensor tril(const Tensor& x, std::int64_t k = 0);
Tensor triu(const Tensor& x, std::int64_t k = 0);

struct DiagonalOptions {
  std::int64_t offset = 0;
  int axis1 = 0;
  int axis2 = 1;
};

/// A view without the two axes, and with their diagonal as its last.
Tensor diagonal(const Tensor& x, const DiagonalOptions& options = {});
/// The sum along that diagonal.
Tensor trace(const Tensor& x, const DiagonalOptions& options = {});
/// Square matrices in the last two axes, with the last axis of `x` on diagonal `k`, and else zeros.
Tensor embed_diagonal(const Tensor& x, std::int64_t k = 0);
/// `embed_diagonal` of a vector, or `diagonal` of a matrix.
Tensor diag(const Tensor& x, std::int64_t k = 0);

}  // namespace tenfold
