#pragma once

#include <span>

#include "graph/src/tracing/trace.h"

namespace tenfold {

/// Calls `function`, whose ops the tape records as ever, but refuses to let it read the value of a
/// tensor that is on the tape, as `grad` would. Arguments and results need not be `defined`.
Tensors run_guarding_reads(const TraceFunction& function, std::span<const Tensor> arguments);

}  // namespace tenfold
