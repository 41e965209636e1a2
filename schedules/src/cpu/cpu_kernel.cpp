#include "schedules/src/cpu/cpu_kernel.h"

#include <algorithm>

#include "runtime/src/core/fail.h"
#include "schedules/src/cpu/chain.h"

namespace tenfold {
namespace {

Dim most_results(const CpuKernel& scheduled, std::size_t stage) {
  const LoopSet loops = scheduled.stages[stage].loops;
  if ((scheduled.sized & loops) == 0 || scheduled.schedules[stage].inside >= 0) {
    return static_cast<std::int64_t>(
        std::min<double>(iterations(scheduled.region(stage), loops), narrow_index_limit));
  }
  // A tile is larger than its least only as far as its small room allows.
  Dim count = 1;
  for (const int loop : members(loops)) {
    const Dim extent = scheduled.kernel.extents[loop];
    count = count * (scheduled.tiled_loops.contains(loop)
                         ? minimum(extent, 2 * scheduled.tile_rule.least[loop])
                         : extent);
  }
  return count;
}

std::string describe_tiles(const CpuKernel& scheduled) {
  std::string text = "tiles of [";
  for (int loop = 0; loop < std::ssize(scheduled.tile); ++loop) {
    text += loop == 0 ? "" : ", ";
    if (!has(scheduled.sized, loop)) {
      text += std::to_string(scheduled.tile[loop]);
    } else if (scheduled.tiled_loops.contains(loop)) {
      text += fmt::format("{} or more by {}", scheduled.tile_rule.least[loop],
                          scheduled.tile_rule.lanes[loop]);
    } else {
      text += "all";
    }
  }
  text += fmt::format("] over {}{}", scheduled.tiled_loops,
                      scheduled.parallel_tiles ? " in parallel" : "");
  if (const TileRule& rule = scheduled.tile_rule; rule.room > 0) {
    text += fmt::format(" from {} on, with room for {} counting {}", rule.least_threaded, rule.room,
                        members(rule.inner));
  }
  if (scheduled.holds_outputs) text += ", holding outputs";
  return text + fmt::format(", for {}-byte vectors\n", scheduled.target.vector_bytes());
}

std::string describe_schedule(const CpuKernel& scheduled) {
  std::string text = describe_tiles(scheduled);
  for (std::size_t i = 0; i < scheduled.stages.size(); ++i) {
    const StageSchedule& schedule = scheduled.schedules[i];
    text += fmt::format("stage {}: values {}, loops {}", i,
                        list_to_string(scheduled.stages[i].results), schedule.loops);
    if (!schedule.reduced.empty()) text += fmt::format(", reducing {}", schedule.reduced);
    if (schedule.vector_loop >= 0) {
      text += fmt::format(", {} lanes along i{}", schedule.lanes, schedule.vector_loop);
    }
    if (schedule.unrolled_loop >= 0) {
      text += fmt::format(", i{} unrolled by {}", schedule.unrolled_loop, schedule.unrolled);
    }
    if (schedule.block > 1) text += fmt::format(", in blocks of {}", schedule.block);
    if (schedule.inside >= 0) text += fmt::format(", inside stage {}", schedule.inside);
    if (schedule.is_one_run) text += ", in one run";
    if (schedule.peel) text += ", peeled";
    if (schedule.parallel) text += ", in parallel";
    if (schedule.least_threaded > 0) text += fmt::format(" from {} on", schedule.least_threaded);
    text += '\n';
  }
  return text;
}

}  // namespace

std::int64_t CpuKernel::least_extent(int loop) const {
  int least = 1;
  for (const StageSchedule& schedule : schedules) {
    if (schedule.vector_loop == loop) least = std::max(least, schedule.lanes);
  }
  return least;
}

std::int64_t CpuKernel::greatest_extent(int loop) const {
  std::int64_t greatest = 0;
  for (const StageSchedule& schedule : schedules) {
    if (!schedule.is_one_run || schedule.reduced[0] != loop) continue;
    const std::int64_t limit = longest_run * (schedule.vector_loop == loop ? schedule.lanes : 1);
    greatest = greatest == 0 ? limit : std::min(greatest, limit);
  }
  return greatest;
}

std::int64_t CpuKernel::longest_tile(int loop) const {
  std::int64_t share = tile_rule.room;
  for (const int other : tiled_loops) share /= other == loop ? 1 : least_extent(other);
  // Nearly equal parts are up to half as long again as what is wanted.
  const std::int64_t part = 3 * std::max(share, tile_rule.least[loop]) / 2 + 1;
  const std::int64_t lanes = tile_rule.lanes[loop];
  return (part + lanes - 1) / lanes * lanes;
}

std::int64_t CpuKernel::tile_count() const {
  std::int64_t count = 1;
  for (const int loop : tiled_loops) count *= tiles_along(loop);
  return count;
}

std::vector<std::int64_t> CpuKernel::region(std::size_t stage) const {
  std::vector<std::int64_t> covered = tile;
  if (const int host = schedules[stage].inside; host >= 0) {
    for (const int loop : members(stages[stage].loops)) covered[loop] = 1;
    if (const StageSchedule& around = schedules[host]; around.vector_loop >= 0) {
      covered[around.vector_loop] = std::max<std::int64_t>(around.block, around.lanes);
    }
  }
  return covered;
}

std::vector<Dim> stage_bounds(const CpuKernel& scheduled) {
  std::vector<Dim> bounds;
  bounds.reserve(scheduled.stages.size());
  for (std::size_t stage = 0; stage < scheduled.stages.size(); ++stage)
    bounds.push_back(most_results(scheduled, stage));
  for (const CpuKernel& other : scheduled.alternatives) {
    for (std::size_t stage = 0; stage < other.stages.size(); ++stage)
      bounds.push_back(most_results(other, stage));
  }
  return bounds;
}

std::string to_string(const CpuKernel& scheduled) {
  if (scheduled.chain) return to_string(*scheduled.chain);
  std::string text = to_string(scheduled.kernel) + describe_schedule(scheduled);
  for (const CpuKernel& other : scheduled.alternatives) {
    text += "or, where that does not fit the sizes, " + describe_schedule(other);
  }
  return text;
}

}  // namespace tenfold
