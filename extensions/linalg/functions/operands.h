#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "tenfold/extension_attributes.h"
#include "tenfold/tensor.h"

// How the public functions check and prepare their operands. `caller` names one in errors.

namespace tenfold::linalg {

inline Dim row_count(const Tensor& a) { return a.shape()[a.shape().size() - 2]; }
inline Dim column_count(const Tensor& a) { return a.shape().back(); }
inline Shape batch_shape(const Tensor& a) { return {a.shape().begin(), a.shape().end() - 2}; }

/// The dtype in which LAPACK works on this one: float64 for bools and integers.
DType working_dtype(std::string_view caller, DType dtype);

/// Throws ShapeError unless `a` has two axes or more.
void require_matrix(std::string_view caller, const Tensor& a);
void require_square(std::string_view caller, const Tensor& a);
/// Throws ShapeError if the two differ. What symbols leave open becomes a condition of the trace.
void require_equal(std::string_view caller, Dim left, Dim right, std::string_view what);

/// `a` in its working dtype, once it is known to hold such matrices.
Tensor as_matrices(std::string_view caller, const Tensor& a);
Tensor as_square_matrices(std::string_view caller, const Tensor& a);

/// The batch to which those of two tensors of matrices broadcast.
Shape common_batch(std::string_view caller, const Tensor& a, const Tensor& b);
/// `x`, with the axes before its last `own_axes` broadcast to `batch`.
Tensor with_batch(const Tensor& x, const Shape& batch, int own_axes = 2);

/// Matrices and their right-hand sides, both as matrices of one working dtype. `b` has been
/// broadcast to the batch of both.
struct System {
  /// `vector_axis` is the axis that `sides` lacks if it is a vector.
  System(std::string_view caller, const Tensor& matrix, const Tensor& sides, int vector_axis);

  /// `x` without that axis, if it was added.
  Tensor shaped_as_sides(const Tensor& x) const;

  int added_axis;
  Tensor a, b;
  Shape batch;
};

struct Flag {
  const char* name;
  bool is_set;
};

/// The attributes of an op, without the flags that are not set.
ExtensionAttributes attributes(std::string_view caller, bool nan_on_failure,
                               std::initializer_list<Flag> flags = {},
                               std::optional<double> broadening = {});

/// The spacing of numbers just above 1.
double epsilon(DType dtype);

/// aᴴ.
Tensor adjoint(const Tensor& a);
/// The main diagonal of each matrix.
Tensor diagonal_of(const Tensor& a);

/// The first `count` rows, or columns, of each matrix.
Tensor first_rows(const Tensor& a, Dim count);
Tensor first_columns(const Tensor& a, Dim count);
/// The rest of them.
Tensor rows_from(const Tensor& a, Dim start);
Tensor columns_from(const Tensor& a, Dim start);
/// An identity matrix of the order, dtype and device of `a`, without its batch.
Tensor identity_like(const Tensor& a);

}  // namespace tenfold::linalg
