#include <algorithm>
#include <string_view>

#include "extensions/errors.h"
#include "extensions/sparse/ops.h"
#include "tenfold/creation.h"
#include "tenfold/dynamic_sizes.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/sparse.h"

namespace tenfold::sparse {
namespace {

using extensions::fail;

void check_vector(std::string_view function, std::string_view what, const Tensor& x,
                  std::optional<Dim> length) {
  if (x.ndim() == 1 && (!length || is_equal(x.shape()[0], *length) != Truth::No)) return;
  fail<ShapeError>("{}: {} have shape {}, but must be a vector{}", function, what,
                   to_string(x.shape()), length ? " of " + to_string(*length) : "");
}

Matrix checked(std::string_view function, Format format, const Tensor& values, const Tensor& rows,
               const Tensor& columns, const Shape& shape) {
  if (shape.size() != 2 || is_less_equal(0, minimum(shape[0], shape[1])) == Truth::No) {
    fail<ShapeError>("{}: the shape is {}, but must be two extents", function, to_string(shape));
  }
  check_vector(function, "the values", values, {});
  const Dim entries = values.shape()[0];
  check_vector(function, "the columns", columns, entries);
  const bool is_coo = format == Format::Coo;
  check_vector(function, is_coo ? "the rows" : "the starts of the rows", rows,
               is_coo ? entries : shape[0] + 1);
  for (const Tensor& indexes : {rows, columns}) {
    if (kind(indexes.dtype()) != DTypeKind::Integer && indexes.shape()[0] != Dim(0)) {
      fail<DTypeError>("{}: indexes must be integers, not {}", function, name(indexes.dtype()));
    }
    if (indexes.device() != values.device()) {
      fail<DeviceError>("{}: the values are on {}, but indexes are on {}; move them with to()",
                        function, to_string(values.device()), to_string(indexes.device()));
    }
  }
  const DType index = rows.dtype() == int32 && columns.dtype() == int32 ? int32 : int64;
  return {format, values, astype(rows, index), astype(columns, index),
          zeros({shape[0], shape[1], 0}, bool_, values.device())};
}

Attribute is_compressed(const Matrix& a) { return a.format == Format::Csr; }

void check_on_cpu(std::string_view function, const Matrix& a) {
  if (a.values.device().is_cpu()) return;
  fail<UnsupportedError>("{}: it has no form for {}; make the matrix on the CPU", function,
                         to_string(a.values.device()));
}

void check_inner(const Shape& left, Dim columns, const Shape& right, Dim rows) {
  if (is_equal(columns, rows) != Truth::No) return;
  fail<ShapeError>("sparse.matmul: shapes {} and {} do not fit: there are {} columns and {} rows",
                   to_string(left), to_string(right), to_string(columns), to_string(rows));
}

struct Promotion {
  Promotion(const Tensor& a, const Tensor& b) : result(result_type(a.dtype(), b.dtype())) {
    if (!is_inexact(result)) result = float64;
  }

  /// As a batch of one, in the dtype that kernels take.
  Tensor factor(const Tensor& x) const {
    return expand_dims(astype(x, result_type(result, float32)));
  }

  DType result;
};

/// The product of `a`, or of its transpose, with the first axis of `x`.
Tensor apply(const Matrix& a, bool transposes, const Tensor& x) {
  const Promotion promotion(a.values, x);
  Shape shape = x.shape();
  const Dim width = element_count({shape.begin() + 1, shape.end()});
  const Tensor y = ops::dense_product()(
      {promotion.factor(a.values), promotion.factor(reshape(x, {shape[0], width})), a.rows,
       a.columns, a.frame},
      {{"compressed", is_compressed(a)}, {"result", transposes ? 1 : 2}})[0];
  shape[0] = y.shape()[1];
  return astype(reshape(y, shape), promotion.result);
}

void check_has_axes(const Tensor& x) {
  if (x.ndim() == 0)
    fail<ShapeError>("sparse.matmul: the dense operand is a scalar; scale the values instead");
}

Matrix as_wide_csr(const Matrix& given) {
  check_on_cpu("sparse.matmul of two sparse matrices", given);
  const Matrix a = to_csr(given);
  return {a.format, a.values, astype(a.rows, int64), astype(a.columns, int64), a.frame};
}

}  // namespace

Shape Matrix::shape() const {
  if (frame.ndim() != 3) fail<ArgumentError>("sparse: this matrix is not as coo or csr made it");
  return {frame.shape()[0], frame.shape()[1]};
}

Matrix coo(const Tensor& values, const Tensor& rows, const Tensor& columns, const Shape& shape) {
  return checked("sparse.coo", Format::Coo, values, rows, columns, shape);
}

Matrix csr(const Tensor& values, const Tensor& columns, const Tensor& row_starts,
           const Shape& shape) {
  return checked("sparse.csr", Format::Csr, values, row_starts, columns, shape);
}

Matrix with_values(const Matrix& a, const Tensor& values) {
  check_vector("sparse.with_values", "the columns", a.columns, {});
  check_vector("sparse.with_values", "the values", values, a.columns.shape()[0]);
  return checked("sparse.with_values", a.format, values, a.rows, a.columns, a.shape());
}

Matrix to_coo(const Matrix& a) {
  const Tensor rows =
      ops::entry_rows()({a.rows, a.columns, a.frame}, {{"compressed", is_compressed(a)}})[0];
  return {Format::Coo, a.values, rows, a.columns, a.frame};
}

Matrix to_csr(const Matrix& a) {
  if (a.format == Format::Csr) return a;
  check_on_cpu("sparse.to_csr", a);
  const std::vector<Tensor> sorted = ops::sort_by_row()({a.rows, a.columns, a.frame});
  const auto in_order = [&](const Tensor& x) {
    return take(reshape(x, sorted[0].shape()), sorted[0]);
  };
  return csr(in_order(a.values), in_order(a.columns), sorted[1], a.shape());
}

Tensor to_dense(const Matrix& a) {
  const Matrix entries = to_coo(a);
  return zeros(a.shape(), a.values.dtype(), a.values.device())
      .at({entries.rows, entries.columns})
      .add(reshape(entries.values, entries.rows.shape()));
}

Matrix matrix_transpose(const Matrix& a) {
  const Matrix entries = to_coo(a);
  return coo(entries.values, entries.columns, entries.rows, {a.shape()[1], a.shape()[0]});
}

Tensor matmul(const Matrix& a, const Tensor& x) {
  check_has_axes(x);
  const int axis = std::max(x.ndim() - 2, 0);
  check_inner(a.shape(), a.shape()[1], x.shape(), x.shape()[axis]);
  return axis == 0 ? apply(a, false, x) : moveaxis(apply(a, false, moveaxis(x, axis, 0)), 0, axis);
}

Tensor matmul(const Tensor& x, const Matrix& a) {
  check_has_axes(x);
  check_inner(x.shape(), x.shape().back(), a.shape(), a.shape()[0]);
  return moveaxis(apply(a, true, moveaxis(x, -1, 0)), 0, -1);
}

Matrix matmul(const Matrix& a, const Matrix& b) {
  check_inner(a.shape(), a.shape()[1], b.shape(), b.shape()[0]);
  const Matrix left = as_wide_csr(a), right = as_wide_csr(b);
  std::vector<Tensor> operands = {left.rows,  left.columns,  left.frame,
                                  right.rows, right.columns, right.frame};
  const Tensor starts = ops::product_starts()(operands)[0];
  // No memory holds this many entries, and an empty array takes none.
  const Tensor counted = dynamic_truncate(zeros({std::int64_t{1} << 40, 0}, bool_), 0, starts[-1]);
  operands.insert(operands.end(), {starts, counted});
  const Tensor columns = ops::product_columns()(operands)[0];

  const Tensor frame = zeros({a.shape()[0], b.shape()[1], 0}, bool_);
  const Promotion promotion(left.values, right.values);
  operands.back() = columns;
  operands.push_back(frame);
  operands.insert(operands.begin(),
                  {promotion.factor(left.values), promotion.factor(right.values)});
  const Tensor values = ops::sparse_product()(operands, {{"result", 2}})[0];
  return {Format::Csr, astype(values[0], promotion.result), starts, columns, frame};
}

}  // namespace tenfold::sparse
