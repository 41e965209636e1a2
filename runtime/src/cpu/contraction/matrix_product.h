#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/src/cpu/loops/loops.h"

namespace tenfold::cpu_kernels {

/// Turns `c = a b` into `cᵀ = bᵀ aᵀ`.
inline void transpose(MatrixProduct& product) {
  std::swap(product.m, product.n);
  std::swap(product.a, product.b);
  for (Matrix* const matrix : {&product.a, &product.b, &product.c}) {
    std::swap(matrix->row_stride, matrix->column_stride);
  }
}

/// Up to `length` indexes from `start`.
struct Span {
  std::int64_t start;
  std::int64_t length;
};

/// Some of the rows, columns and terms of a product.
inline MatrixProduct part_of(MatrixProduct product, Span m, Span n, Span k) {
  product.m = std::min(m.length, product.m - m.start);
  product.n = std::min(n.length, product.n - n.start);
  product.k = std::min(k.length, product.k - k.start);
  product.a.data += m.start * product.a.row_stride + k.start * product.a.column_stride;
  product.b.data += k.start * product.b.row_stride + n.start * product.b.column_stride;
  product.c.data += m.start * product.c.row_stride + n.start * product.c.column_stride;
  return product;
}

}  // namespace tenfold::cpu_kernels
