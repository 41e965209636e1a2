#pragma once

#include <cstdint>
#include <span>

#include "tenfold/indexing.h"
#include "tenfold/tensor.h"

// The short way to views of a tensor that no transform or tape has to see. Where one of these does
// not apply, as to every error, its result is not `defined`.

namespace tenfold {

/// The element `offset` from the first of such a tensor.
Tensor element_of(const Tensor& x, std::int64_t offset);

/// For an index with no tensor and no symbol in it, which selects something.
Tensor view_if_plain(const Tensor& x, std::span<const Index> index);

/// For axes that are not negative, and not in order.
Tensor permuted_if_plain(const Tensor& x, const AxisList& axes);

/// For a contiguous tensor and another shape, all of whose extents are given.
Tensor reshaped_if_plain(const Tensor& x, const Shape& shape);

}  // namespace tenfold
