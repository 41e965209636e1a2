#pragma once

#include "tenfold/outputs.h"
#include "tenfold/tensor.h"

// Lets a kernel apply ops to parts of its own results and workspace, between calls of a library.
// They describe memory as `borrow` does. Unlike a borrowed tensor, or an Output over a pointer,
// neither waits for a GPU when it is let go of. Neither may outlive the kernel.

namespace tenfold {

class BufferContext;

Tensor kernel_tensor(const BufferContext& context, const void* data, DType dtype,
                     const Shape& shape, const Strides& strides);
Output kernel_output(const BufferContext& context, void* data, DType dtype, const Shape& shape,
                     const Strides& strides);

}  // namespace tenfold
