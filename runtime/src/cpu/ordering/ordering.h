#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/core/layout.h"
#include "runtime/src/primitives/attributes.h"

// Kernels that go by the order of SortAttributes, along the last axis.

namespace tenfold::cpu_kernels {

/// Computes ArgSort into a `result` that is not empty. With no `workspace`, it allocates.
void argsort(const SortAttributes& attributes, const ArrayRef& operand, const ArrayRef& result,
             std::byte* workspace);
std::int64_t argsort_workspace_bytes(const ArrayRef& operand, const ArrayRef& result);

/// For each of `values`, how many elements of its ascending row of `table` are less, or with
/// `counts_equal` not greater. The two have one dtype, and the same axes but the last.
void search_sorted(const ArrayRef& table, const ArrayRef& values, bool counts_equal,
                   const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
