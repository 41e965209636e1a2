#pragma once

#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/attributes.h"
#include "tenfold/tensor.h"

// Back ends compute in the seven working dtypes alone. `bind` turns arithmetic on any other into
// conversions round a primitive on one of those, before a transform or a graph sees it, and fusion
// makes the conversions all but free. So the other dtypes are only ever moved, chosen or converted.

namespace tenfold {

constexpr bool is_working(DType dtype) { return dtype <= complex128; }

inline bool all_are_working(const Refs<Tensor>& operands, DType result) {
  for (const Tensor& x : operands) {
    if (!is_working(type_of(x).dtype)) return false;
  }
  return is_working(result);
}

/// float32 for a half, and any other dtype as it is.
constexpr DType widened_float(DType dtype) { return is_half(dtype) ? float32 : dtype; }

/// Integers as int32 or int64. A uint64 beyond that becomes the greatest, so it stays out of range.
Tensor as_indices(const Tensor& indices);

/// True of a checked primitive that no back end has a kernel for.
bool needs_widening(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                    DType result);

/// Applies such a primitive by way of others.
Tensor bind_widened(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                    const TensorType& result);

}  // namespace tenfold
