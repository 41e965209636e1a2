#pragma once

#include "runtime/src/outputs/deferral.h"
#include "runtime/src/outputs/scales.h"

namespace tenfold::outputs {

/// Overwrites the memory of `target`, which has the result's type and does not overlap itself, by
/// the cheapest way that its strides and the operands that it overlaps allow. The result is
/// concrete, and the tape is not told.
void write(const Deferred& result, const Tensor& target, const Scales& scales);

}  // namespace tenfold::outputs
