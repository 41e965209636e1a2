#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "schedules/src/memory/buffer_uses.h"

namespace tenfold {

struct ArenaPlan {
  /// For each buffer, the one whose memory it uses: itself, unless a step overwrites it in place.
  std::vector<BufferId> host;
  /// In bytes, for the buffers that are in the arena and are their own hosts.
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

/// Gives each intermediate an aligned offset in one arena, so that two buffers share bytes only if
/// their lifetimes do not overlap, or if a step can overwrite one with the other.
ArenaPlan plan_arena(std::span<const BufferUse> steps, std::span<const Buffer> buffers);

}  // namespace tenfold
