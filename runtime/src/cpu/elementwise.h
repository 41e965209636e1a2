#pragma once

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/op.h"

namespace tenfold::cpu_kernels {

/// Computes an Elementwise primitive. The dtype of `result` stands for Convert's attribute.
void elementwise(Op op, const Refs<ArrayRef>& operands, const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
