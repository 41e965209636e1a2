#pragma once

#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// Runs the kernel of a checked primitive, or of a composite that has one for the device, on
/// concrete operands, and overwrites the contiguous memory of `result`. What that may overlap is as
/// for `cpu_kernels::run`; on a custom device it is nothing.
void evaluate_into(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                   const Tensor& result);

}  // namespace tenfold
