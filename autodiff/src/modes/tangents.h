#pragma once

#include <span>

#include "autodiff/src/mask.h"
#include "runtime/src/primitives/call.h"

// A tangent or cotangent that is not `defined` is zero.

namespace tenfold {

/// Zeros that take no memory.
Tensor zeros_of(const TensorType& type);

/// Each tangent, or zeros of its type if it is absent.
Tensors instantiate(std::span<const Tensor> tangents, std::span<const TensorType> types);

/// Which are `defined`.
Mask present(std::span<const Tensor> tangents);

/// Adds `term`, in place if nothing else can see `total`. Either may be absent.
void accumulate(Tensor& total, Tensor term);

}  // namespace tenfold
