#include "tenfold/linalg/products.h"

#include <algorithm>
#include <vector>

#include "extensions/errors.h"
#include "extensions/linalg/functions/operands.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {
namespace {

using extensions::fail;

/// `axis`, counted from the end.
int shared_axis(std::string_view caller, const Tensor& a, const Tensor& b, int axis) {
  const int from_end = axis < 0 ? axis : axis - std::max(a.ndim(), b.ndim());
  if (from_end >= 0 || from_end < -std::min(a.ndim(), b.ndim())) {
    fail<ShapeError>("{}: the shapes {} and {} do not both have axis {}", caller,
                     to_string(a.shape()), to_string(b.shape()), axis);
  }
  return from_end;
}

Dim extent(const Tensor& x, int from_end) { return *(x.shape().end() + from_end); }

}  // namespace

Tensor kron(const Tensor& a, const Tensor& b) {
  Shape left;
  Shape right;
  Shape joined;
  for (int axis = -std::max(a.ndim(), b.ndim()); axis < 0; ++axis) {
    const Dim outer_extent = axis < -a.ndim() ? 1 : extent(a, axis);
    const Dim inner_extent = axis < -b.ndim() ? 1 : extent(b, axis);
    for (const Dim size : {outer_extent, Dim(1)}) left.push_back(size);
    for (const Dim size : {Dim(1), inner_extent}) right.push_back(size);
    joined.push_back(outer_extent * inner_extent);
  }
  return reshape(reshape(a, left) * reshape(b, right), joined);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  if (a.ndim() != 1 || b.ndim() != 1) {
    fail<ShapeError>("outer: it takes two vectors, but the shapes are {} and {}",
                     to_string(a.shape()), to_string(b.shape()));
  }
  return expand_dims(a, 1) * b;
}

Tensor cross(const Tensor& a, const Tensor& b, int axis) {
  axis = shared_axis("cross", a, b, axis);
  for (const Tensor& x : {a, b}) {
    require_equal("cross", extent(x, axis), 3, "a vector's length and the dimension of space");
  }
  const DType dtype = result_type(a.dtype(), b.dtype());
  const DType working = is_inexact(dtype) ? result_type(dtype, float32) : dtype;
  const auto parts = [&](const Tensor& x) {
    Shape shape = x.shape();
    *(shape.end() + axis) = 3;
    return unstack(reshape(astype(x, working), shape), axis);
  };
  const std::vector<Tensor> x = parts(a);
  const std::vector<Tensor> y = parts(b);
  return astype(
      stack({x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]},
            axis),
      dtype);
}

Tensor vecdot(const Tensor& a, const Tensor& b, int axis) {
  axis = shared_axis("vecdot", a, b, axis);
  require_equal("vecdot", extent(a, axis), extent(b, axis), "the lengths of the vectors");
  if (const DType dtype = result_type(a.dtype(), b.dtype()); is_half(dtype)) {
    return astype(sum(astype(a, float32) * astype(b, float32), axis), dtype);
  }
  const Tensor products = (is_complex(a.dtype()) ? conj(a) : a) * b;
  return sum(products, axis, {.dtype = products.dtype()});
}

Tensor diagonal(const Tensor& a, std::int64_t offset) {
  require_matrix("diagonal", a);
  return tenfold::diagonal(a, {offset, -2, -1});
}

Tensor trace(const Tensor& a, std::int64_t offset, std::optional<DType> dtype) {
  require_matrix("trace", a);
  return sum(linalg::diagonal(a, offset), -1, {.dtype = dtype});
}

}  // namespace tenfold::linalg
