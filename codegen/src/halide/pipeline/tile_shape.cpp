#include "codegen/src/halide/pipeline/tile_shape.h"

namespace tenfold::halide {
namespace {

using Halide::Expr;

/// Products of extents stop growing here, so that they never overflow.
Expr capped_product(const Expr& a, const Expr& b, RunTimeSizes& sizes) {
  return sizes.define(min(wide(a) * wide(b), wide(static_cast<int>(narrow_index_limit))));
}

void follow_rule(const CpuKernel& scheduled, RunTimeSizes& sizes, TileShape& shape) {
  const TileRule& rule = scheduled.tile_rule;
  Expr points = 1;
  for (const int loop : members(rule.inner))
    points = capped_product(points, shape.extents[loop], sizes);
  const auto least = [&](int loop) {
    return min(static_cast<int>(rule.least[loop]), shape.extents[loop]);
  };
  Expr room = static_cast<int>(rule.room) / points;
  for (std::size_t i = 0; i < scheduled.tiled_loops.size(); ++i) {
    const int loop = scheduled.tiled_loops[i];
    const Expr& extent = shape.extents[loop];
    Expr share = room;
    for (std::size_t later = i + 1; later < scheduled.tiled_loops.size(); ++later)
      share = share / least(scheduled.tiled_loops[later]);
    // Nearly equal parts, of which none is below the least.
    const Expr wanted = sizes.define(max(share, least(loop)));
    const Expr part = ceiling_quotient(extent, max((extent + wanted / 2) / wanted, 1));
    const auto lanes = static_cast<int>(rule.lanes[loop]);
    shape.tile[loop] = sizes.define(min(
        ceiling_quotient(max(part, static_cast<int>(scheduled.least_extent(loop))), lanes) * lanes,
        extent));
    room = sizes.define(room / shape.tile[loop]);
    points = capped_product(points, extent, sizes);
  }
  shape.is_threaded = points >= static_cast<int>(rule.least_threaded);
}

}  // namespace

Expr fits_sizes(const CpuKernel& scheduled, RunTimeSizes& sizes) {
  Expr fits = Halide::Internal::const_true();
  for (const int loop : members(scheduled.sized)) {
    const Expr extent = sizes.of(scheduled.kernel.extents[loop]);
    fits = fits && extent >= static_cast<int>(scheduled.least_extent(loop));
    if (const auto greatest = static_cast<int>(scheduled.greatest_extent(loop)); greatest > 0)
      fits = fits && extent <= greatest;
  }
  return Halide::Internal::simplify(fits);
}

TileShape shape_tiles(const CpuKernel& scheduled, RunTimeSizes& sizes) {
  TileShape shape{.is_threaded = Halide::Internal::const_true()};
  const auto loops = static_cast<int>(scheduled.tile.size());
  for (int loop = 0; loop < loops; ++loop) {
    const Expr& extent = shape.extents.emplace_back(sizes.of(scheduled.kernel.extents[loop]));
    shape.tile.push_back(has(scheduled.sized, loop) ? extent
                                                    : static_cast<int>(scheduled.tile[loop]));
  }
  if (scheduled.tile_rule.room > 0) follow_rule(scheduled, sizes, shape);
  for (int loop = 0; loop < loops; ++loop) {
    shape.tiles.push_back(sizes.define(ceiling_quotient(shape.extents[loop], shape.tile[loop])));
    if (!has(scheduled.sized, loop)) continue;
    // This changes no value, and tells Halide that a vector which is moved back stays in the loop.
    const auto least = static_cast<int>(scheduled.least_extent(loop));
    shape.tile[loop] = max(shape.tile[loop], least);
  }
  return shape;
}

}  // namespace tenfold::halide
