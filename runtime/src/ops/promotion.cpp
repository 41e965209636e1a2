#include "runtime/src/ops/promotion.h"

#include <cstdint>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/scalar_memory.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/dtype_rules.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"

namespace tenfold {

void Promotion::include(const Operand& operand) {
  const DType dtype = dtype_of_operand(operand);
  if (is_weak(operand)) {
    // Only the kind counts, or a number beyond int64 would make a float of a negative one.
    if (kind(dtype) > kind(weak_) || (dtype == uint64 && weak_ == int64)) weak_ = dtype;
  } else {
    strong_ = has_strong_ ? result_type(strong_, dtype) : dtype;
    has_strong_ = true;
  }
}

DType Promotion::dtype() const {
  if (kind(weak_) <= kind(strong_)) return strong_;
  // A complex number beside a real tensor changes its kind, but not its precision.
  return result_type(strong_, is_inexact(strong_) ? complex64 : weak_);
}

DType promoted_dtype(const Refs<Operand>& operands) {
  Promotion promotion;
  for (const Operand& operand : operands) promotion.include(operand);
  return promotion.dtype();
}

DType dtype_of_operand(const Operand& operand) {
  return operand.is_tensor() ? type_of(operand.tensor()).dtype : operand.scalar().dtype();
}

const Shape& shape_of_operand(const Operand& operand) {
  static const Shape rank_zero;
  return operand.is_tensor() ? type_of(operand.tensor()).shape : rank_zero;
}

bool is_weak(const Operand& operand) {
  return !operand.is_tensor() || TensorImpl::of(operand.tensor()).weak;
}

DType inexact_dtype(DType dtype) { return kind(dtype) <= DTypeKind::Integer ? float64 : dtype; }

DType float_dtype(std::string_view op, DType dtype) {
  check_dtype(op, Accepts::Ordered, dtype);
  return inexact_dtype(dtype);
}

DType accumulator_dtype(DType dtype) {
  if (kind(dtype) > DTypeKind::Integer) return dtype;
  return is_unsigned(dtype) ? uint64 : int64;
}

bool fits(const Scalar& value, DType dtype) {
  if (value.kind() != DTypeKind::Integer || kind(dtype) != DTypeKind::Integer) return true;
  if (value.exceeds_int64()) return dtype == uint64;
  const std::int64_t beyond = value.integer() >> ((8 * itemsize(dtype)) - 1);
  return beyond == 0 || beyond == (is_unsigned(dtype) ? 1 : -1);
}

void check_fits(std::string_view op, const Scalar& value, DType dtype) {
  check_convertible(op, value.dtype(), dtype);
  if (kind(dtype) == DTypeKind::Registered) check_blank(op, value, dtype);
  if (!fits(value, dtype)) {
    fail<DTypeError>("{}: the integer {} does not fit {}; convert the tensor to {} first", op,
                     value, dtype, fits(value, int64) ? int64 : float64);
  }
}

void check_updatable(std::string_view op, DType target, DType result) {
  if (kind(result) > kind(target)) {
    fail<DTypeError>("{}: the result is {}, which cannot update a tensor of {}; use astype first",
                     op, result, target);
  }
}

Converted::Converted(std::string_view op, const Operand& operand, DType dtype) {
  if (!operand.is_tensor()) {
    check_fits(op, operand.scalar(), dtype);
    made_ = make_scalar(operand.scalar(), dtype);
  } else if (const Tensor& x = operand.tensor(); type_of(x).dtype == dtype) {
    given_ = &x;
  } else {
    check_convertible(op, x.dtype(), dtype);
    made_ = bind(Op::Convert, ConvertAttributes{dtype}, {x});
  }
}

Tensor size_as_tensor(Dim size, DType dtype) {
  if (size.is_static()) return make_scalar(size.value(), dtype);
  return astype(bind(Op::Size, SizeAttributes{size}, {}), dtype);
}

}  // namespace tenfold
