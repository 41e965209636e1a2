#pragma once

#include "runtime/src/core/sizes.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/files/archive.h"
#include "tenfold/scalar.h"
#include "tenfold/tensor.h"

namespace tenfold {

void transcribe(Archive& archive, DType& dtype);
/// An expression goes by its structure and the names of its symbols.
void transcribe(Archive& archive, Dim& size);
/// Throws UnsupportedError for a user's own device.
void transcribe(Archive& archive, Device& device);
void transcribe(Archive& archive, TensorType& type);
void transcribe(Archive& archive, Scalar& scalar);
void transcribe(Archive& archive, Constraint& constraint);
/// Its dtype, shape and elements. It is read back contiguous and on the CPU.
void transcribe(Archive& archive, Tensor& constant);

}  // namespace tenfold
