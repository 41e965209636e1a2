#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"

// The precompiled CPU kernels, which serve eager code and the library calls of compiled code.
// Their caller has run the shape rule, and holds a DefaultFloatMode. Operands may have any strides,
// may be empty, and are aligned as their C++ type is. Any non-zero byte is a true bool.

namespace tenfold::cpu_kernels {

/// Computes any primitive but a View or a Composite into a contiguous `result`. That overlaps no
/// operand, except that it may be exactly the first operand of an Elementwise op or of Scatter.
/// `workspace` is null, or has `workspace_bytes` aligned bytes and then nothing large is allocated.
void run(Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
         const ArrayRef& result, std::byte* workspace = nullptr);

/// The room that `run` needs for rearranged copies of operands. It reads shapes and strides alone,
/// and does not depend on the thread count.
std::int64_t workspace_bytes(Op op, const Attributes& attributes, const Refs<ArrayRef>& operands,
                             const ArrayRef& result);

/// Copies between arrays of one shape and dtype, with any strides, that do not overlap.
void copy(const ArrayRef& source, const ArrayRef& destination);

/// The int64 position of the first greatest or least element along `axis`; a NaN beats all others.
void argmax(const ArrayRef& operand, int axis, const ArrayRef& result);
void argmin(const ArrayRef& operand, int axis, const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
