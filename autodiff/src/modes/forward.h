#pragma once

#include <span>

#include "graph/src/calls/custom_call.h"
#include "graph/src/tracing/trace.h"

namespace tenfold {

/// Calls `function` once, carrying tangents along. One that is not `defined`, in or out, is zero;
/// any other has the type of its primal, which is a float or complex.
Duals run_forward(const TraceFunction& function, std::span<const Tensor> primals,
                  std::span<const Tensor> tangents);

}  // namespace tenfold
