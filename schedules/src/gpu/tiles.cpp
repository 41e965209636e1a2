#include "schedules/src/gpu/tiles.h"

#include <algorithm>
#include <bit>

namespace tenfold::gpu {
namespace {

constexpr int tile_elements = 1024;
constexpr std::int64_t most_tile_bytes = 40 << 10;
/// A warp that writes fewer elements of each of many lines reads a few lines whole.
constexpr std::int64_t least_line = 8;

/// A short loop is taken whole, so that no tile is nearly empty.
int tile_extent(std::int64_t extent, std::int64_t other) {
  if (extent <= 48) return static_cast<int>(extent);
  const auto share =
      static_cast<unsigned>(tile_elements / std::min<std::int64_t>(other, warp_threads));
  return static_cast<int>(std::min<std::int64_t>(extent, std::bit_floor(share)));
}

}  // namespace

std::optional<Tile> find_tile(const Kernel& kernel, LoopSet rows,
                              const std::vector<Traffic>& traffic) {
  const int write_loop = std::ranges::find(traffic, -1, &Traffic::load)->nearest_loop;
  if (write_loop < 0) return std::nullopt;
  const std::int64_t written = estimate(kernel.extents[write_loop]);
  if (written < least_line) return std::nullopt;
  std::optional<Tile> tile;
  std::int64_t bytes = 0;
  for (const Traffic& one : traffic) {
    const LoopSet loops = one.index.loops();
    if (one.load < 0 || one.shift >= 0 || one.nearest_loop < 0 || one.nearest_loop == write_loop ||
        !has(loops, write_loop) || (loops & ~rows) != 0 ||
        iterations(kernel.extents, loops) < tile_elements) {
      continue;
    }
    if (!tile) {
      const std::int64_t read = estimate(kernel.extents[one.nearest_loop]);
      if (read < ceiling(usual_block / 2, written)) continue;
      tile = {one.nearest_loop, write_loop, tile_extent(read, written), tile_extent(written, read)};
    }
    if (one.nearest_loop != tile->read_loop) continue;
    bytes += std::int64_t{one.item_bytes} * tile->pitch() * tile->write_extent;
    if (bytes <= most_tile_bytes) tile->staged.push_back(one.load);
  }
  return tile && !tile->staged.empty() ? tile : std::nullopt;
}

Dim suits_tile(const Kernel& kernel, const Tile& tile) {
  Dim suits = 1;
  for (const int loop : {tile.read_loop, tile.write_loop}) {
    const Dim extent = kernel.extents[loop];
    if (!extent.is_static()) suits = suits * exceeds(extent, least_line - 1);
  }
  return suits;
}

}  // namespace tenfold::gpu
