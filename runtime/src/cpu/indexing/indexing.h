#pragma once

#include "runtime/src/core/layout.h"
#include "runtime/src/primitives/attributes.h"

// The primitives that read indices. No result is empty.

namespace tenfold::cpu_kernels {

void gather(const GatherAttributes& attributes, const ArrayRef& operand, const ArrayRef& indices,
            const ArrayRef& result);

/// `result` may be exactly `operand`.
void scatter(const ScatterAttributes& attributes, const ArrayRef& operand, const ArrayRef& indices,
             const ArrayRef& updates, const ArrayRef& result);

/// The error names the first bad index in row-major order.
void check_index(const CheckIndexAttributes& attributes, const ArrayRef& indices,
                 const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
