#pragma once

#include <span>
#include <vector>

#include "schedules/src/memory/buffer_uses.h"

namespace tenfold {

/// An order of the steps that has each buffer written before it is read, and few bytes live at
/// once. The steps must be given in some valid order. The best order is NP-hard to find, so this
/// is the best of three: the given one, depth first, and greedy.
///
/// With `reads_first`, a step that copies what it cannot overwrite then waits for the other readers
/// of that buffer, where little has to move for that.
std::vector<int> order_for_least_memory(std::span<const BufferUse> steps,
                                        std::span<const Buffer> buffers, bool reads_first);

}  // namespace tenfold
