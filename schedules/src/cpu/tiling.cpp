#include "schedules/src/cpu/tiling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "schedules/src/cpu/stage_model.h"
#include "schedules/src/cpu/transposes.h"

namespace tenfold {
namespace {

/// Work that takes about ten times as long as waking the pool, in the units of StageModel::time.
constexpr double worth_threading = 60000;

/// Enough tiles to balance the threads of a large machine.
constexpr double plenty_of_tiles = 64;

/// The contiguous runs in which a tile of a transpose covers both arrays.
constexpr std::int64_t transposed_bytes = 512;

/// The iterations from which on work is worth threading, if `count` of them take `time`.
std::int64_t least_threaded(double count, double time) {
  const double least = std::clamp(worth_threading * count / time, 1.0, 1e9);
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(least)));
}

/// A tile near `wanted` that covers `extent` in nearly equal parts, each of whole vectors if it
/// can. Equal parts repeat no work, and let a kernel overwrite its input.
std::int64_t balanced(std::int64_t extent, std::int64_t wanted, std::int64_t lanes,
                      bool is_static) {
  const std::int64_t parts = std::max<std::int64_t>((extent + wanted / 2) / wanted, 1);
  const std::int64_t tile = (extent - 1) / parts + 1;
  for (std::int64_t distance = 0; parts > 1 && distance <= std::min<std::int64_t>(tile / 3, 4096);
       ++distance) {
    for (const std::int64_t near : {tile - distance, tile + distance}) {
      if (is_static && near % lanes == 0 && extent % near == 0) return near;
    }
  }
  return std::min((tile + lanes - 1) / lanes * lanes, extent);
}

/// Keeps the stages that take little time from asking for a longer loop than the others do.
void limit_lanes(CpuKernel& scheduled, const std::vector<StageModel>& models, int least) {
  const double slowest = std::ranges::max_element(models, {}, &StageModel::time)->time();
  for (const int loop : members(scheduled.sized)) scheduled.lane_limits[loop] = least;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const StageSchedule& schedule = scheduled.schedules[i];
    if (schedule.vector_loop < 0 || 16 * models[i].time() < slowest) continue;
    int& limit = scheduled.lane_limits[schedule.vector_loop];
    limit = std::max(limit, schedule.lanes);
  }
}

/// True if a reduction streams down columns of which there may be too few to share among threads.
bool may_have_few_columns(const CpuKernel& scheduled) {
  return std::ranges::any_of(scheduled.schedules, [&](const StageSchedule& schedule) {
    return schedule.block > schedule.lanes && has(scheduled.sized, schedule.vector_loop) &&
           std::ranges::any_of(schedule.reduced, [&](int loop) {
             return has(scheduled.sized, loop) || scheduled.extents[loop] > 256;
           });
  });
}

/// Fills in `tile`, given schedules for the whole extents.
void choose_tile(CpuKernel& scheduled, const std::vector<StageModel>& models, double time) {
  const std::vector<std::int64_t>& extents = scheduled.extents;
  const LoopSet shared = shared_loops(scheduled);
  const StageModel& slowest = *std::ranges::max_element(models, {}, &StageModel::time);
  const int element = slowest.widest_element();

  std::vector<std::int64_t> least(extents.size(), 1);
  std::vector<std::int64_t> lanes(extents.size(), 1);
  LoopSet contiguous = 0;
  LoopSet inner_loops = 0;
  int heavy_stages = 0;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const LoopSet own = scheduled.stages[i].scope() & ~shared;
    if (iterations(extents, own) > iterations(extents, inner_loops)) inner_loops = own;
    if (16 * models[i].time() < slowest.time()) continue;
    ++heavy_stages;
    contiguous |= models[i].contiguous_loops();
    if (const StageSchedule& schedule = scheduled.schedules[i]; schedule.vector_loop >= 0) {
      const int loop = schedule.vector_loop;
      lanes[loop] = std::max<std::int64_t>(lanes[loop], schedule.lanes);
      least[loop] = std::max(
          {least[loop], lanes[loop], std::min<std::int64_t>(schedule.block, 512 / element)});
      if (const int other = schedule.unrolled_loop; other >= 0 && other != loop) {
        lanes[other] = std::max<std::int64_t>(lanes[other], schedule.unrolled);
        least[other] = std::max(least[other], lanes[other]);
      }
    }
  }
  const double inner = iterations(extents, inner_loops);
  if (std::popcount(contiguous) > 1) {
    for (const StageModel& model : models) model.lengthen_runs(least, transposed_bytes / element);
  }

  // Stages pass values through the first-level cache. One that takes nearly all the time only needs
  // a tile that is long enough to hide the cost of starting it.
  const auto bytes = static_cast<double>(scheduled.target.first_cache_bytes);
  double room = (heavy_stages > 1 ? bytes / 4 : 2 * bytes) / element / inner;
  const std::int64_t threaded = least_threaded(iterations(extents, shared) * inner, time);
  if (scheduled.sized != 0) {
    room = std::min(room, std::max(static_cast<double>(threaded) / 4, 256.0) / inner);
  } else if (time >= worth_threading) {
    room = std::min(room, iterations(extents, shared) / 16);
  }
  TileRule rule{std::llround(room * inner), inner_loops, least, lanes, threaded};
  for (const int loop : members(shared)) {
    least[loop] = std::min(least[loop], extents[loop]);
    room /= static_cast<double>(least[loop]);
  }
  for (const int loop : slowest.by_stride(shared)) {
    room *= static_cast<double>(least[loop]);
    const double fits = std::min(room, static_cast<double>(extents[loop]));
    const std::int64_t wanted = std::max(least[loop], static_cast<std::int64_t>(fits));
    scheduled.tile[loop] = balanced(extents[loop], wanted, lanes[loop], scheduled.sized == 0);
    room /= static_cast<double>(scheduled.tile[loop]);
    if (scheduled.tile[loop] < extents[loop] || has(scheduled.sized, loop)) {
      scheduled.tiled_loops.push_back(loop);
    } else {
      rule.inner |= only(loop);
    }
  }

  // A few tiles that overflow the cache keep nothing close and leave threads idle. Then it is
  // better for each stage to stream through memory on all threads.
  double footprint = inner * element;
  for (const int loop : members(shared)) footprint *= static_cast<double>(scheduled.tile[loop]);
  const auto tiles = static_cast<double>(scheduled.tile_count());
  const bool overflows = footprint > static_cast<double>(scheduled.target.second_cache_bytes);
  const bool are_few = (scheduled.sized & shared) != 0
                           ? may_have_few_columns(scheduled)
                           : tiles < (overflows ? plenty_of_tiles : 4) &&
                                 (time >= worth_threading || scheduled.sized != 0);
  if (are_few) {
    scheduled.tile = extents;
    scheduled.tiled_loops.clear();
  }
  if (scheduled.sized == 0 || scheduled.tiled_loops.empty()) return;
  scheduled.tile_rule = std::move(rule);
  for (const int loop : scheduled.tiled_loops) scheduled.sized |= only(loop);
}

/// The only stage that takes values from a reduction, if it is one too and takes each of them once.
int sole_reader(const std::vector<Stage>& stages, const Stage& source) {
  int found = -1;
  for (int i = 0; i < std::ssize(stages); ++i) {
    if (std::ranges::find_first_of(stages[i].taken, source.results) == stages[i].taken.end())
      continue;
    if (found >= 0 || stages[i].reduced == 0 || stages[i].scope() != source.loops) return -1;
    found = i;
  }
  return source.reduced != 0 ? found : -1;
}

/// Moves reductions whose results would overflow the cache inside their readers. `times` has the
/// time of each stage, and a reader takes on that of the stages within it.
void nest_reductions(CpuKernel& scheduled, std::vector<double>& times) {
  // Readers come first, since the region of a stage follows from the schedule of its reader.
  for (std::size_t i = scheduled.stages.size(); i-- > 0;) {
    const Stage& stage = scheduled.stages[i];
    const auto element =
        static_cast<double>(itemsize(scheduled.kernel.values[stage.results[0]].dtype));
    int host = sole_reader(scheduled.stages, stage);
    if (host < 0 || iterations(scheduled.tile, stage.loops) * element <=
                        static_cast<double>(scheduled.target.second_cache_bytes)) {
      continue;
    }
    scheduled.schedules[i].inside = host;
    // The region of a nested stage has a fixed size.
    if (StageSchedule& around = scheduled.schedules[host]; scheduled.sized != 0 && around.block > 1)
      around.block = around.lanes;
    CpuKernel one_vector = scheduled;
    one_vector.sized &= ~stage.loops;
    one_vector.tile = scheduled.region(i);
    scheduled.schedules[i] = StageModel(one_vector, i).choose();
    scheduled.schedules[i].inside = host;
    while (scheduled.schedules[host].inside >= 0) host = scheduled.schedules[host].inside;
    times[host] += std::exchange(times[i], 0);
  }
}

void thread_stages(CpuKernel& scheduled, const std::vector<double>& times) {
  for (std::size_t i = 0; i < times.size(); ++i) {
    StageSchedule& schedule = scheduled.schedules[i];
    const LoopSet scope = scheduled.stages[i].scope();
    if ((scope & scheduled.sized) != 0 && schedule.inside < 0)
      schedule.least_threaded = least_threaded(iterations(scheduled.extents, scope), times[i]);
    schedule.parallel = times[i] >= worth_threading || schedule.least_threaded > 0;
  }
}

}  // namespace

CpuKernel tile_for_cpu(Kernel kernel, const CpuTarget& target, LaneLimits limits) {
  CpuKernel scheduled{.kernel = std::move(kernel), .target = target};
  for (const Dim extent : scheduled.kernel.extents) {
    if (!extent.is_static()) scheduled.sized |= only(static_cast<int>(scheduled.extents.size()));
    scheduled.extents.push_back(std::max<std::int64_t>(estimate(extent), 2));
    scheduled.lane_limits.push_back(extent.is_static() ? most_lanes : limits.most);
  }
  scheduled.stages = find_stages(scheduled.kernel);
  scheduled.tile = scheduled.extents;
  stage_transposes(scheduled);
  const std::vector<StageModel> whole = schedule_stages(scheduled);
  limit_lanes(scheduled, whole, limits.for_light_stages);
  double time = 0;
  for (const StageModel& model : whole) time += model.time();
  choose_tile(scheduled, whole, time);

  std::vector<double> times;
  for (const StageModel& model : schedule_stages(scheduled)) times.push_back(model.time());
  nest_reductions(scheduled, times);
  if (scheduled.tiled_loops.empty()) {
    thread_stages(scheduled, times);
    return scheduled;
  }
  scheduled.parallel_tiles = time >= worth_threading || scheduled.sized != 0;
  for (const int loop : scheduled.tiled_loops) {
    if (!has(scheduled.sized, loop)) continue;
    std::int64_t& least = scheduled.tile_rule.least[loop];
    least = std::max(least, scheduled.least_extent(loop));
  }
  return scheduled;
}

}  // namespace tenfold
