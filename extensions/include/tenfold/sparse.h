#pragma once

#include <cstdint>
#include <tuple>

#include "tenfold/tensor.h"
#include "tenfold/tree.h"

// Sparse matrices. Everything is differentiable in their values, and in a dense operand. Entries
// may be in any order, and those at one place add up. An index that is out of range, or negative,
// is an IndexError where the matrix is used. In a product, bools and integers count as float64.

namespace tenfold::sparse {

enum class Format : std::uint8_t { Coo, Csr };

/// A tree of tensors, so transforms take and give it. `coo` and `csr` make one.
struct Matrix {
  Format format;
  Tensor values;
  /// In COO, the row of each value. In CSR, the first value of each row, and then their number.
  Tensor rows;
  Tensor columns;
  /// Empty, and of shape [m, n, 0], so that a transform sees the sizes as it does a tensor's.
  Tensor frame;

  Shape shape() const;
};

Matrix coo(const Tensor& values, const Tensor& rows, const Tensor& columns, const Shape& shape);
Matrix csr(const Tensor& values, const Tensor& columns, const Tensor& row_starts,
           const Shape& shape);

/// The same places with other values, such as those that a function is differentiated in.
Matrix with_values(const Matrix& a, const Tensor& values);

Tensor to_dense(const Matrix& a);
/// These keep every entry, and the order of those in a row. `to_csr` of COO is for the CPU only.
Matrix to_coo(const Matrix& a);
Matrix to_csr(const Matrix& a);
/// In COO.
Matrix matrix_transpose(const Matrix& a);

/// The dense operand is a vector, or matrices in its last two axes.
Tensor matmul(const Matrix& a, const Tensor& x);
Tensor matmul(const Tensor& x, const Matrix& a);

/// In CSR, with int64 indexes, ascending columns and no place twice. Its places do not depend on
/// the values, and their number is a size that depends on data. It is for the CPU only.
Matrix matmul(const Matrix& a, const Matrix& b);

}  // namespace tenfold::sparse

template <>
inline constexpr auto tenfold::tree_members<tenfold::sparse::Matrix> =
    std::tuple(&sparse::Matrix::format, &sparse::Matrix::values, &sparse::Matrix::rows,
               &sparse::Matrix::columns, &sparse::Matrix::frame);
