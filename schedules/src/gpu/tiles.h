#pragma once

#include <optional>
#include <vector>

#include "schedules/src/gpu/traffic.h"

namespace tenfold::gpu {

/// For a map over `rows` whose large loads run along another loop than its stores.
std::optional<Tile> find_tile(const Kernel& kernel, LoopSet rows,
                              const std::vector<Traffic>& traffic);

/// 0 at the sizes where such a tile would be nearly empty, and else 1.
Dim suits_tile(const Kernel& kernel, const Tile& tile);

}  // namespace tenfold::gpu
