#pragma once

#include <string_view>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"
#include "runtime/src/profiler/span.h"
#include "tenfold/tensor.h"

// What ops count as. Each element that is read or written counts once, however often it is.

namespace tenfold {

/// The real arithmetic operations in one element of an elementwise op, or in one term of a
/// reduction. An elementary function counts as one.
int flops_of_element(Op op, DType operand_dtype);

/// One that only moves bytes, or whose arithmetic is not known.
Activity activity_of(std::string_view name, const Refs<ArrayRef>& operands,
                     const Refs<ArrayRef>& results, Device device);
/// The same for concrete tensors.
Activity activity_of(std::string_view name, const Refs<Tensor>& operands,
                     const Refs<Tensor>& results);

Activity activity_of(Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
                     const ArrayRef& result, Device device);
Activity activity_of(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                     const Tensor& result);

}  // namespace tenfold
