#pragma once

#include <string_view>

#include "runtime/src/core/refs.h"
#include "tenfold/operand.h"
#include "tenfold/tensor.h"

// Primitives never promote, so public ops bring their operands to one dtype with these.

namespace tenfold {

/// Gathers operands, and gives the dtype that NumPy 2 would compute them in.
class Promotion {
 public:
  void include(const Operand& operand);
  DType dtype() const;

 private:
  /// Bool promotes to any other dtype, so it also stands for no operand.
  DType strong_ = bool_;
  DType weak_ = bool_;
  bool has_strong_ = false;
};

DType promoted_dtype(const Refs<Operand>& operands);

DType dtype_of_operand(const Operand& operand);
const Shape& shape_of_operand(const Operand& operand);

/// True of a plain number or a weak tensor.
bool is_weak(const Operand& operand);

/// float64 for bools and integers; any other dtype is returned as it is.
DType inexact_dtype(DType dtype);

/// The same for a function of real numbers, so that a complex dtype is a DTypeError.
DType float_dtype(std::string_view op, DType dtype);

/// The dtype that sums and products have by default.
DType accumulator_dtype(DType dtype);

/// False of an integer that lies outside the range of an integer dtype.
bool fits(const Scalar& value, DType dtype);

/// Throws DTypeError if `value` is an integer outside the range of `dtype`, or would lose its
/// imaginary part.
void check_fits(std::string_view op, const Scalar& value, DType dtype);

/// Throws DTypeError if a result of dtype `result` is of too high a kind to update `target` with.
void check_updatable(std::string_view op, DType target, DType result);

/// An operand as a tensor of a given dtype. If it is one already, this only refers to it.
class Converted {
 public:
  Converted(std::string_view op, const Operand& operand, DType dtype);

  const Tensor& operator*() const { return given_ != nullptr ? *given_ : made_; }

 private:
  const Tensor* given_ = nullptr;
  Tensor made_;
};

/// A size, which may be symbolic, as a rank-0 tensor.
Tensor size_as_tensor(Dim size, DType dtype);

}  // namespace tenfold
