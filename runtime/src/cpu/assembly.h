#pragma once

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/attributes.h"

// The primitives whose elements follow from their position. No result is empty.

namespace tenfold::cpu_kernels {

void full(const Scalar& value, const ArrayRef& result);
void iota(int axis, const ArrayRef& result);
void pad(const PadAttributes& widths, const ArrayRef& operand, const ArrayRef& value,
         const ArrayRef& result);
void concat(int axis, const Refs<ArrayRef>& operands, const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
