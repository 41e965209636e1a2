#pragma once

#include "schedules/src/kernel/kernel.h"

namespace tenfold {

/// Splits loops where that removes a division from an index, and then merges those that every index
/// walks as one, so that a kernel has as few and as long loops as it can.
Kernel simplify_loops(Kernel kernel);

}  // namespace tenfold
