#include "runtime/src/cpu/contraction/cost.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "runtime/src/cpu/contraction/blas.h"

namespace tenfold::cpu_kernels {
namespace {

constexpr double vector_bytes = 32;
constexpr double cache_line = 64;
constexpr double streamed_byte = 0.03;

/// One vector of multiplications and additions, at the peak rate.
double vector_step(DType dtype) {
  if (dtype == int64) return 0.9;
  return is_complex(dtype) ? 0.36 : 0.18;
}

/// Reading or writing a matrix once, with all that shares cache lines with it.
double pass_over(const Matrix& matrix, std::int64_t rows, std::int64_t columns) {
  double step = cache_line;
  if (rows > 1) step = std::min(step, static_cast<double>(std::abs(matrix.row_stride)));
  if (columns > 1) step = std::min(step, static_cast<double>(std::abs(matrix.column_stride)));
  return static_cast<double>(rows) * static_cast<double>(columns) * step * streamed_byte;
}

double pass_over_all(const MatrixProduct& product) {
  return pass_over(product.a, product.m, product.k) + pass_over(product.b, product.k, product.n) +
         pass_over(product.c, product.m, product.n);
}

}  // namespace

double blas_nanoseconds(DType dtype, const MatrixProduct& product) {
  const double memory = pass_over_all(product);
  const auto m = static_cast<double>(product.m);
  const auto n = static_cast<double>(product.n);
  const auto k = static_cast<double>(product.k);
  if (blas::is_matrix_vector(product)) {
    // Where the sums run along the matrix's lines, each ends by adding up its lanes.
    const std::int64_t step = product.n == 1 ? product.a.column_stride : product.b.row_stride;
    const bool sums_along_lines = std::cmp_equal(step, itemsize(dtype));
    return 70 + memory + (sums_along_lines ? 4 * (m + n) : 1.5 * (m + n + k));
  }
  // gemm copies both operands, and clears the result before it adds to it.
  const double lanes = vector_bytes / static_cast<double>(itemsize(dtype));
  return 100 + 2.5 * memory + (m + 1) * std::ceil(n / lanes) * (k + 2) * vector_step(dtype);
}

double own_loop_nanoseconds(DType dtype, const MatrixProduct& product) {
  const auto item = static_cast<std::int64_t>(itemsize(dtype));
  const double lanes = vector_bytes / static_cast<double>(item);
  const double memory = pass_over_all(product);
  const auto m = static_cast<double>(product.m);
  const auto n = static_cast<double>(product.n);
  const auto k = static_cast<double>(product.k);
  const double step = 2 * vector_step(dtype);
  if (product.m == 1 && product.n == 1) {
    const bool is_dense = product.a.column_stride == item && product.b.row_stride == item;
    return is_dense && k >= 2 * lanes ? 6 + memory / 2 + k / lanes * step : 2 + memory + k;
  }
  const double panels = std::ceil(n / lanes);
  const double whole_panels = std::floor(n / lanes);
  const double packed = panels - (product.b.column_stride == item ? whole_panels : 0);
  const double scattered = n - (product.c.column_stride == item ? whole_panels * lanes : 0);
  // With fewer than four rows, each addition waits for the one before.
  return 5 + memory + panels * (2 + std::max(m, 3.0) * (k + 2) * step) + 0.35 * packed * lanes * k +
         0.6 * scattered * m;
}

double packing_nanoseconds(std::int64_t bytes) {
  return 200 + 4 * streamed_byte * static_cast<double>(bytes);
}

}  // namespace tenfold::cpu_kernels
