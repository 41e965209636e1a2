#include "schedules/src/gpu/launch_shape.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "schedules/src/gpu/sweeps.h"
#include "schedules/src/gpu/traffic.h"

namespace tenfold::gpu {
namespace {

constexpr int usual_block = 256;
/// A larger one would leave a thread only 64 registers.
constexpr int largest_block = 512;
/// The threads of a multiprocessor that keep enough loads in flight to use its share of bandwidth.
constexpr std::int64_t busy_threads = 1024;
/// The loads that one thread should have in flight.
constexpr int trips_at_once = 4;
/// A sweep of this many trips takes about as long as a launch.
constexpr std::int64_t long_sweep = 32;
/// With parts, a sweep of at most this many trips is simply repeated by each.
constexpr std::int64_t short_sweep = 8;
constexpr std::int64_t most_parts = 1024;

constexpr int tile_elements = 1024;
constexpr std::int64_t most_tile_bytes = 40 << 10;

int power_of_two_above(std::int64_t count, int limit) {
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(count, limit))));
}

/// A short loop is taken whole, so that no tile is nearly empty.
int tile_extent(std::int64_t extent, std::int64_t other) {
  if (extent <= 48) return static_cast<int>(extent);
  const auto share =
      static_cast<unsigned>(tile_elements / std::min<std::int64_t>(other, warp_threads));
  return static_cast<int>(std::min<std::int64_t>(extent, std::bit_floor(share)));
}

std::optional<Tile> find_tile(const Kernel& kernel, LoopSet rows,
                              const std::vector<Traffic>& traffic) {
  const int write_loop = std::ranges::find(traffic, -1, &Traffic::load)->nearest_loop;
  // A warp that writes a few elements of each of many lines reads a few lines whole.
  if (write_loop < 0 || kernel.extents[write_loop].value() < 8) return std::nullopt;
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
      const std::int64_t read = kernel.extents[one.nearest_loop].value();
      const std::int64_t written = kernel.extents[write_loop].value();
      if (read * written < usual_block / 2) continue;
      tile = {one.nearest_loop, write_loop, tile_extent(read, written), tile_extent(written, read)};
    }
    if (one.nearest_loop != tile->read_loop) continue;
    bytes += std::int64_t{one.item_bytes} * tile->pitch() * tile->write_extent;
    if (bytes <= most_tile_bytes) tile->staged.push_back(one.load);
  }
  return tile && !tile->staged.empty() ? tile : std::nullopt;
}

/// Gives a walk packs. Where they would not be aligned, a thread still takes several elements at
/// once, if that leaves `least_units`.
void give_lanes(Walk& walk, const Kernel& kernel, const std::vector<Traffic>& traffic,
                std::int64_t least_units) {
  walk.lanes = pack_lanes(kernel, traffic, walk.loops[0]);
  if (walk.lanes > 1) return;
  const Walk spread{walk.loops, std::min(trips_at_once, pack_bytes / traffic[0].item_bytes),
                    warp_threads};
  const std::int64_t units = spread.units(kernel.extents);
  const std::int64_t elements = walk.units(kernel.extents);
  if (spread.lanes > 1 && units >= least_units &&
      units <= (elements + (elements / 8)) / spread.lanes) {
    walk = spread;
  }
}

std::int64_t longest_sweep(const Pass& pass) {
  std::int64_t units = 1;
  for (const Sweep& sweep : pass.sweeps)
    units = std::max(units, sweep.walk.units(pass.kernel.extents));
  return units;
}

/// Neighbouring threads take neighbouring rows if memory runs that way, and else share a row.
void shape_team(Pass& pass, const std::vector<Traffic>& traffic, std::int64_t fill) {
  const Kernel& kernel = pass.kernel;
  LoopSet swept = 0;
  for (const Sweep& sweep : pass.sweeps) swept |= sweep.walk.set();
  const LoopList order = in_memory_order(pass.rows.set() | swept, traffic);
  if (order.empty()) return;
  const bool across = has(pass.rows.set(), order[0]);
  if (across) {
    give_lanes(pass.rows, kernel, traffic, fill);
  } else {
    for (Sweep& sweep : pass.sweeps) {
      if (!sweep.walk.loops.empty()) give_lanes(sweep.walk, kernel, traffic, warp_threads);
    }
  }
  const std::int64_t units = longest_sweep(pass);
  if (across) {
    pass.team_stride = power_of_two_above(pass.rows.units_along(0, kernel.extents), warp_threads);
    // The members between them make up a run of memory that the rows alone are too short for.
    pass.team = power_of_two_above(units, std::max(8 / pass.team_stride, 1));
  } else {
    pass.team = std::max(power_of_two_above(units, 8),
                         power_of_two_above(ceiling(units, trips_at_once), largest_block));
    // A single warp needs no barrier.
    if (pass.team == 2 * warp_threads) pass.team = warp_threads;
  }
  const std::int64_t rows = pass.rows.units(kernel.extents);
  while (2 * rows * pass.team < fill && pass.team < units &&
         pass.team * pass.team_stride < largest_block) {
    pass.team *= 2;
  }
  if (pass.team == 1) pass.team_stride = 1;
}

void divide_sweeps(Pass& pass) {
  for (Sweep& sweep : pass.sweeps) sweep.divided = pass.trips(sweep) > short_sweep;
}

/// Only the first divided reductions run in this launch, so later sweeps have no say. Each part's
/// share is several trips, which makes the sweep over the parts' results shorter than this one.
int count_parts(const Pass& pass, std::int64_t wanted) {
  std::int64_t trips = 0;
  std::optional<int> depth;
  for (const Sweep& sweep : pass.sweeps) {
    if (!sweep.divided || sweep.depth > depth.value_or(sweep.depth)) continue;
    trips = std::max(trips, pass.trips(sweep));
    if (!sweep.reductions.empty()) depth = sweep.depth;
  }
  return static_cast<int>(
      std::min({wanted, trips / trips_at_once, short_sweep * pass.team, most_parts}));
}

}  // namespace

Pass shape_launch(Piece piece, LoopSet rows, const Target& target) {
  Pass pass{std::move(piece)};
  const Kernel& kernel = pass.kernel;
  const std::vector<Traffic> traffic = find_traffic(kernel);
  pass.sweeps = find_sweeps(kernel, rows);
  if (pass.sweeps.size() == 1 && pass.sweeps[0].walk.loops.empty()) {
    pass.tile = find_tile(kernel, rows, traffic);
  }
  if (pass.tile) {
    pass.rows.loops =
        in_memory_order(rows & ~only(pass.tile->read_loop) & ~only(pass.tile->write_loop), traffic);
    pass.block_threads = usual_block;
    pass.sweeps.clear();
    return pass;
  }

  const std::int64_t fill = target.multiprocessors * busy_threads;
  pass.rows.loops = in_memory_order(rows, traffic);
  shape_team(pass, traffic, fill);
  const std::int64_t threads = pass.rows.units(kernel.extents) * pass.team;
  // Little work goes in small blocks, so that it reaches more multiprocessors.
  pass.block_threads =
      std::max({warp_threads, pass.team * pass.team_stride,
                power_of_two_above(ceiling(threads, target.multiprocessors), usual_block)});
  const std::int64_t trips = ceiling(longest_sweep(pass), pass.team);
  if (2 * threads < fill && trips > long_sweep && std::ssize(kernel.extents) < max_loops) {
    divide_sweeps(pass);
    // Rounding up would leave a few blocks to run alone after all the others.
    pass.parts = count_parts(pass, 2 * fill / threads);
  }
  keep_in_registers(pass);
  return pass;
}

Pass with_shape_of(const Pass& model, Piece piece, int part_loop) {
  Pass pass{std::move(piece), model.rows, model.block_threads, model.team, model.team_stride};
  // To the sweeps, a part's result is one for its row.
  Kernel whole = pass.kernel;
  std::vector<LoopIndex> counters;
  counters.reserve(whole.extents.size());
  for (int loop = 0; loop < std::ssize(whole.extents); ++loop) {
    counters.push_back(loop == part_loop ? 0 : LoopIndex::loop(loop, whole.extents[loop].value()));
  }
  for (KernelOutput& output : whole.outputs) output.index = output.index.substitute(counters);
  pass.sweeps = find_sweeps(whole, model.rows.set());
  for (Sweep& sweep : pass.sweeps) {
    for (const Sweep& known : model.sweeps) {
      if (known.walk.set() == sweep.walk.set()) sweep.walk = known.walk;
    }
  }
  divide_sweeps(pass);
  pass.parts = model.parts;
  pass.part_loop = part_loop;
  keep_in_registers(pass);
  return pass;
}

}  // namespace tenfold::gpu
