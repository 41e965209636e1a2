#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/core/layout.h"
#include "runtime/src/primitives/op.h"

namespace tenfold::cpu_kernels {

/// Aligned memory, of `reduction_scratch_bytes` for each worker. With none, a reduction allocates.
struct ReductionScratch {
  std::byte* data = nullptr;
  int workers = 0;
};

/// Computes a Reduction primitive into a `result` that is not empty. Elements are combined in a
/// tree of logarithmic depth, which the operand's shape and strides fix, whatever the thread count.
void reduce(Op op, const ArrayRef& operand, const AxisList& axes, const ArrayRef& result,
            const ReductionScratch& scratch = {});

/// It reads shapes and strides alone.
std::int64_t reduction_scratch_bytes(const ArrayRef& operand, const AxisList& axes);

}  // namespace tenfold::cpu_kernels
