#include "extensions/linalg/functions/operands.h"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "extensions/errors.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"

namespace tenfold::linalg {

using extensions::fail;

DType working_dtype(std::string_view caller, DType dtype) {
  if (kind(dtype) == DTypeKind::Bool || kind(dtype) == DTypeKind::Integer) return float64;
  if (dtype == float32 || dtype == float64 || is_complex(dtype)) return dtype;
  fail<DTypeError>("{}: it has no kernel for {}; convert to float32 with astype", caller,
                   name(dtype));
}

void require_matrix(std::string_view caller, const Tensor& a) {
  if (a.ndim() >= 2) return;
  fail<ShapeError>("{}: a matrix needs two axes, but the shape is {}", caller,
                   to_string(a.shape()));
}

void require_square(std::string_view caller, const Tensor& a) {
  require_matrix(caller, a);
  require_equal(caller, row_count(a), column_count(a), "the numbers of rows and columns");
}

void require_equal(std::string_view caller, Dim left, Dim right, std::string_view what) {
  if (left == right) return;
  if (is_equal(left, right) == Truth::No) {
    fail<ShapeError>("{}: {} must be equal, but are {} and {}", caller, what, to_string(left),
                     to_string(right));
  }
  // Broadcasting records the condition. With 2 added, neither extent can be stretched.
  broadcast_shapes({{left + 2}, {right + 2}});
}

Tensor as_matrices(std::string_view caller, const Tensor& a) {
  require_matrix(caller, a);
  const DType dtype = working_dtype(caller, a.dtype());
  return dtype == a.dtype() ? a : astype(a, dtype);
}

Tensor as_square_matrices(std::string_view caller, const Tensor& a) {
  require_square(caller, a);
  return as_matrices(caller, a);
}

Shape common_batch(std::string_view caller, const Tensor& a, const Tensor& b) {
  Shape left = batch_shape(a);
  const Shape right = batch_shape(b);
  if (left == right) return left;
  try {
    return broadcast_shapes({left, right});
  } catch (const ShapeError&) {
    fail<ShapeError>("{}: the batches {} and {} do not broadcast", caller, to_string(left),
                     to_string(right));
  }
}

Tensor with_batch(const Tensor& x, const Shape& batch, int own_axes) {
  Shape shape = batch;
  for (auto extent = x.shape().end() - own_axes; extent != x.shape().end(); ++extent) {
    shape.push_back(*extent);
  }
  return shape == x.shape() ? x : broadcast_to(x, shape);
}

System::System(std::string_view caller, const Tensor& matrix, const Tensor& sides, int vector_axis)
    : added_axis(sides.ndim() == 1 ? vector_axis : 0) {
  if (sides.ndim() == 0) {
    fail<ShapeError>("{}: the right-hand side needs an axis, but is a scalar", caller);
  }
  const DType dtype = working_dtype(caller, result_type(matrix.dtype(), sides.dtype()));
  require_matrix(caller, matrix);
  a = astype(matrix, dtype);
  b = astype(added_axis != 0 ? expand_dims(sides, added_axis) : sides, dtype);
  batch = common_batch(caller, a, b);
  b = with_batch(b, batch);
}

Tensor System::shaped_as_sides(const Tensor& x) const {
  return added_axis != 0 ? squeeze(x, added_axis) : x;
}

ExtensionAttributes attributes(std::string_view caller, bool nan_on_failure,
                               std::initializer_list<Flag> flags,
                               std::optional<double> broadening) {
  std::vector<ExtensionAttributes::Entry> entries;
  entries.emplace_back("caller", caller);
  if (nan_on_failure) entries.emplace_back("nan_on_failure", true);
  for (const Flag& flag : flags) {
    if (flag.is_set) entries.emplace_back(flag.name, true);
  }
  if (broadening) {
    if (!std::isfinite(*broadening) || *broadening < 0) {
      fail<ArgumentError>("{}: broadening is {}, but must be finite and at least 0", caller,
                          *broadening);
    }
    entries.emplace_back("broadening", *broadening);
  }
  return ExtensionAttributes(std::move(entries));
}

double epsilon(DType dtype) {
  return real_dtype(dtype) == float32 ? std::numeric_limits<float>::epsilon()
                                      : std::numeric_limits<double>::epsilon();
}

Tensor adjoint(const Tensor& a) { return matrix_transpose(is_complex(a.dtype()) ? conj(a) : a); }

Tensor diagonal_of(const Tensor& a) { return diagonal(a, {.axis1 = -2, .axis2 = -1}); }

Tensor first_rows(const Tensor& a, Dim count) {
  return count == row_count(a) ? a : a[{ellipsis, Slice{0, count}, Slice{}}];
}
Tensor first_columns(const Tensor& a, Dim count) {
  return count == column_count(a) ? a : a[{ellipsis, Slice{0, count}}];
}
Tensor rows_from(const Tensor& a, Dim start) { return a[{ellipsis, Slice{start}, Slice{}}]; }
Tensor columns_from(const Tensor& a, Dim start) { return a[{ellipsis, Slice{start}}]; }

Tensor identity_like(const Tensor& a) {
  return eye(row_count(a), {.dtype = a.dtype(), .device = a.device()});
}

}  // namespace tenfold::linalg
