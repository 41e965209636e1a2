#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tenfold/dtype.h"
#include "tenfold/shape.h"

namespace tenfold {

/// Where the elements of an array lie in a buffer, counted in elements.
struct Layout {
  std::int64_t offset = 0;
  Strides strides = {};

  bool operator==(const Layout& other) const = default;
};

/// The strides of a dense array of a static shape.
Strides dense_strides(const Shape& shape, Order order = Order::RowMajor);

/// True if the elements are dense and row-major. Axes of extent 1 may have any stride, and an
/// empty array is contiguous.
bool is_contiguous(const Shape& shape, const Strides& strides);

/// An array of a static shape as a kernel sees it. It owns neither elements nor shape.
struct ArrayRef {
  std::byte* data;
  DType dtype;
  const Shape& shape;
  const Strides& strides;

  int rank() const { return static_cast<int>(shape.size()); }
  std::int64_t extent(int axis) const { return shape[axis].bits(); }
};

}  // namespace tenfold
