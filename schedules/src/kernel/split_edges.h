#pragma once

#include <vector>

#include "schedules/src/kernel/kernel.h"

namespace tenfold {

/// Cuts a small kernel with no symbols where its pads and concats change their source, so that no
/// piece has to choose or to clamp. The pieces have the kernel's buffers, and each writes a part of
/// every output. There is just one if cutting gains nothing.
std::vector<Kernel> split_at_edges(Kernel kernel);

}  // namespace tenfold
