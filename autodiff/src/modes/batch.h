#pragma once

#include <cstdint>
#include <span>

#include "autodiff/src/mask.h"
#include "graph/src/tracing/trace.h"

namespace tenfold {

/// Tensors, of which the `batched` ones hold their items along axis 0 and the others are the same
/// for all items.
struct Batch {
  Tensors values;
  Mask batched;
};

/// Calls `function` once, on stand-ins for one item. With the `number` of an interpreter that is
/// not running, the function may also use that one's stand-ins.
Batch run_batched(const TraceFunction& function, std::span<const Tensor> operands,
                  const Mask& batched, Dim size, std::uint64_t number = 0);

}  // namespace tenfold
