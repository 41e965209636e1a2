#pragma once

#include <string_view>

#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"

namespace tenfold {

constexpr bool is_accepted(Accepts accepts, DType dtype) {
  return ((static_cast<unsigned>(accepts) >> static_cast<unsigned>(kind(dtype))) & 1U) != 0;
}

/// Throws DTypeError, in the name of `op`, unless `dtype` is accepted.
void check_dtype(std::string_view op, Accepts accepts, DType dtype);

/// Throws DTypeError if converting would drop an imaginary part.
void check_convertible(std::string_view op, DType from, DType to);

/// The dtype of the result of any primitive but a Composite, as the op table gives it.
DType infer_dtype(Op op, const Attributes& attributes, const Refs<TensorType>& operands);

/// Throws UnsupportedError for a registered dtype on any device but the CPU.
void check_placeable(std::string_view op, DType dtype, Device device);

}  // namespace tenfold
