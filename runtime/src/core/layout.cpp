#include "runtime/src/core/layout.h"

#include <algorithm>

#include "runtime/src/core/fail.h"

namespace tenfold {

Strides dense_strides(const Shape& shape, Order order) {
  const std::size_t rank = shape.size();
  Strides strides = Strides::filled(rank, 0);
  std::int64_t stride = 1;
  for (std::size_t i = 0; i < rank; ++i) {
    const std::size_t axis = order == Order::RowMajor ? rank - 1 - i : i;
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, std::max<std::int64_t>(shape[axis].value(), 1), &stride)) {
      fail<ShapeError>("the strides of shape {} overflow 64 bits", shape);
    }
  }
  return strides;
}

bool is_contiguous(const Shape& shape, const Strides& strides) {
  bool dense = true;
  std::int64_t expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::int64_t extent = shape[axis].bits();
    if (extent == 0) return true;
    dense = dense && (extent == 1 || strides[axis] == expected);
    expected *= extent;
  }
  return dense;
}

}  // namespace tenfold
