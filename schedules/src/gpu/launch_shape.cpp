#include "schedules/src/gpu/launch_shape.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "schedules/src/gpu/sweeps.h"
#include "schedules/src/gpu/tiles.h"
#include "schedules/src/gpu/traffic.h"

namespace tenfold::gpu {
namespace {

/// The threads of a multiprocessor that keep enough loads in flight to use its share of bandwidth.
constexpr std::int64_t busy_threads = 1024;
/// A sweep of this many trips takes about as long as a launch.
constexpr std::int64_t long_sweep = 32;
/// With parts, a sweep of at most this many trips is simply repeated by each.
constexpr std::int64_t short_sweep = 8;
constexpr std::int64_t most_parts = 1024;

void divide_sweeps(Pass& pass) {
  for (Sweep& sweep : pass.sweeps) {
    const Dim trips = pass.trips(sweep);
    sweep.divided = trips.is_static()
                        ? trips.value() > short_sweep
                        : (sweep.walk.set() & pass.sized_parts) == 0 &&
                              !surely_at_most(sweep.walk.units(pass.kernel.extents), long_sweep);
  }
}

class Shaper {
 public:
  Shaper(const Kernel& kernel, const Target& target, DerivedSizes& sizes)
      : traffic_(find_traffic(kernel)),
        multiprocessors_(target.multiprocessors),
        fill_(multiprocessors_ * busy_threads),
        sizes_(sizes) {}

  std::vector<Pass> run(Pass pass, LoopSet rows) && {
    pass.sweeps = find_sweeps(pass.kernel, rows);
    pass.rows.loops = in_memory_order(rows, traffic_);
    if (pass.sweeps.size() == 1 && pass.sweeps[0].walk.loops.empty()) offer_tile(pass);
    if (pass.runs == 0) return std::move(passes_);
    shape_team(pass);
    const Dim threads = pass.rows.units(pass.kernel.extents) * pass.team;
    // Little work goes in small blocks, so that it reaches more multiprocessors.
    const Dim share = minimum(ceiling(threads, multiprocessors_), usual_block);
    pass.block_threads = sizes_.power_of_two_above(
        maximum(maximum(warp_threads, pass.team * pass.team_stride), share), largest_block);
    offer_parts(pass, threads);
    offer_registers(pass);
    if (pass.runs != 0) passes_.push_back(std::move(pass));
    return std::move(passes_);
  }

 private:
  /// Has `other` run in place of `pass` where `condition`, which is 0 or 1, holds.
  void prefer(Pass other, Dim condition, Pass& pass) {
    other.runs = sizes_.named(pass.runs * condition);
    pass.runs = sizes_.named(pass.runs - other.runs);
    if (other.runs != 0) passes_.push_back(std::move(other));
  }

  void offer_tile(Pass& pass) {
    const std::optional<Tile> tile = find_tile(pass.kernel, pass.rows.set(), traffic_);
    if (!tile) return;
    Pass tiled = pass;
    tiled.tile = tile;
    tiled.rows.loops = in_memory_order(
        pass.rows.set() & ~only(tile->read_loop) & ~only(tile->write_loop), traffic_);
    tiled.block_threads = usual_block;
    tiled.sweeps.clear();
    prefer(std::move(tiled), suits_tile(pass.kernel, *tile), pass);
  }

  void offer_parts(Pass& pass, Dim threads) {
    if (std::ssize(pass.kernel.extents) >= max_loops) return;
    Dim is_worth =
        exceeds(fill_, 2 * threads) * exceeds(ceiling(longest_sweep(pass), pass.team), long_sweep);
    if (is_worth == 0) return;
    // What follows a launch with parts has the same few rows, so it need not choose again.
    if (pass.sized_parts != 0) is_worth = 1;
    Pass parted = pass;
    divide_sweeps(parted);
    // Rounding up would leave a few blocks to run alone after all the others.
    parted.parts = count_parts(parted, 2 * fill_ / threads);
    if (parted.parts == 1) return;
    keep_in_registers(parted);
    prefer(std::move(parted), is_worth, pass);
  }

  /// Only the first divided reductions run in this launch, so later sweeps have no say. Each part's
  /// share is several trips, which makes the sweep over the parts' results shorter than this one.
  Dim count_parts(const Pass& pass, Dim wanted) {
    Dim trips = 0;
    std::optional<int> depth;
    for (const Sweep& sweep : pass.sweeps) {
      if (!sweep.divided || sweep.depth > depth.value_or(sweep.depth)) continue;
      trips = maximum(trips, pass.trips(sweep));
      if (!sweep.reductions.empty()) depth = sweep.depth;
    }
    const Dim most = minimum(short_sweep * pass.team, most_parts);
    return sizes_.named(maximum(minimum(minimum(wanted, trips / trips_at_once), most), 1));
  }

  /// A team that shares a row grows with it, so most rows take only a few trips.
  void offer_registers(Pass& pass) {
    keep_in_registers(pass);
    if (pass.runs == 0 || pass.team_stride != 1 || pass.team.is_static() || pass.sized_parts != 0)
      return;
    Pass unrolled = pass;
    const Dim fits = unroll_if_short(unrolled);
    prefer(std::move(unrolled), fits, pass);
  }

  /// Gives a walk packs. Where they would not be aligned, a thread still takes several elements at
  /// once, if that leaves `least_units`.
  void give_lanes(Walk& walk, const Kernel& kernel, std::int64_t least_units) {
    const Dim extent = kernel.extents[walk.loops[0]];
    // The step leaves at most a fifth of the lanes idle.
    const auto step_for = [&](int lanes) { return extent / (8 * lanes); };
    if (const auto [lanes, misfit] = find_packs(kernel, traffic_, walk.loops[0]); lanes > 1) {
      const Dim step = (exceeds(misfit, 0) * step_for(lanes)) + 1;
      walk = {walk.loops, lanes, sizes_.power_of_two_above(step, warp_threads), true};
      return;
    }
    Walk spread{walk.loops, std::min(trips_at_once, pack_bytes / traffic_[0].item_bytes),
                warp_threads};
    if (spread.lanes == 1) return;
    if (!extent.is_static()) {
      spread.lane_step = sizes_.power_of_two_above(step_for(spread.lanes) + 1, warp_threads);
      walk = std::move(spread);
      return;
    }
    const Dim units = spread.units(kernel.extents);
    const std::int64_t elements = estimate(walk.units(kernel.extents));
    if (!surely_less(units, least_units) &&
        estimate(units) <= (elements + (elements / 8)) / spread.lanes) {
      walk = std::move(spread);
    }
  }

  Dim longest_sweep(const Pass& pass) {
    Dim units = 1;
    for (const Sweep& sweep : pass.sweeps)
      units = maximum(units, sweep.walk.units(pass.kernel.extents));
    return sizes_.named(units);
  }

  /// Neighbouring threads take neighbouring rows if memory runs that way, and else share a row.
  void shape_team(Pass& pass) {
    const Kernel& kernel = pass.kernel;
    LoopSet swept = 0;
    for (const Sweep& sweep : pass.sweeps) swept |= sweep.walk.set();
    const LoopList order = in_memory_order(pass.rows.set() | swept, traffic_);
    if (order.empty()) return;
    const bool across = has(pass.rows.set(), order[0]);
    if (across) {
      give_lanes(pass.rows, kernel, fill_);
    } else {
      for (Sweep& sweep : pass.sweeps) {
        if (!sweep.walk.loops.empty()) give_lanes(sweep.walk, kernel, warp_threads);
      }
    }
    const Dim units = longest_sweep(pass);
    const Dim rows = pass.rows.units(kernel.extents);
    // Short sweeps take little time on any team, so the best for many rows serves for few.
    const auto is_settled = [&](Dim team) {
      return !rows.is_static() && team.is_static() && units.is_static() &&
             ceiling(units.value(), team.value()) <= long_sweep;
    };
    Dim team = 1;
    if (across) {
      const Dim width = pass.rows.units_along(0, kernel.extents);
      if (!width.is_static() && is_settled(1)) return;
      pass.team_stride = sizes_.power_of_two_above(width, warp_threads);
      // The members between them make up a run of memory that the rows alone are too short for.
      team = minimum(units, maximum(8 / pass.team_stride, 1));
    } else {
      team = maximum(minimum(units, 8), minimum(ceiling(units, trips_at_once), largest_block));
    }
    if (team.is_static()) team = sizes_.power_of_two_above(team, largest_block);
    // A single warp needs no barrier.
    if (team == 2 * warp_threads) team = warp_threads;
    if (!is_settled(team)) team = maximum(team, minimum(ceiling(fill_, 2 * rows), units));
    pass.team = sizes_.power_of_two_above(team, largest_block / pass.team_stride);
    if (pass.team == 1) pass.team_stride = 1;
  }

  std::vector<Traffic> traffic_;
  std::int64_t multiprocessors_;
  std::int64_t fill_;
  DerivedSizes& sizes_;
  std::vector<Pass> passes_;
};

}  // namespace

std::vector<Pass> shape_launch(Piece piece, LoopSet rows, const Target& target,
                               DerivedSizes& sizes) {
  Shaper shaper(piece.kernel, target, sizes);
  return std::move(shaper).run({std::move(piece)}, rows);
}

Pass with_shape_of(const Pass& model, Piece piece, int part_loop) {
  Pass pass{std::move(piece), model.rows, model.block_threads, model.team, model.team_stride};
  // To the sweeps, a part's result is one for its row.
  Kernel whole = pass.kernel;
  std::vector<LoopIndex> counters;
  counters.reserve(whole.extents.size());
  for (int loop = 0; loop < std::ssize(whole.extents); ++loop) {
    counters.push_back(loop == part_loop ? 0 : LoopIndex::loop(loop, whole.extents[loop]));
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
