#include "runtime/src/core/dim_layout.h"

#include "runtime/src/core/tensor_type.h"

namespace tenfold {

DimLayout DimLayout::of(const Layout& layout) {
  DimLayout result{layout.offset};
  for (const std::int64_t stride : layout.strides) result.strides.push_back(stride);
  return result;
}

DimLayout DimLayout::dense(const Shape& shape) {
  DimLayout result{0, shape};
  Dim stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    result.strides[axis] = stride;
    if (shape[axis] != 0) stride = stride * shape[axis];
  }
  return result;
}

Layout DimLayout::fixed() const {
  Layout result{offset.value()};
  for (const Dim stride : strides) result.strides.push_back(stride.value());
  return result;
}

bool DimLayout::is_static() const { return offset.is_static() && tenfold::is_static(strides); }

bool is_contiguous(const Shape& shape, const DimLayout& layout) {
  if (shape.contains(0)) return true;
  Dim expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && layout.strides[axis] != expected) return false;
    expected = expected * shape[axis];
  }
  return true;
}

}  // namespace tenfold
