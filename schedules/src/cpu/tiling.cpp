#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "schedules/src/cpu/cpu_kernel.h"
#include "schedules/src/cpu/stage_model.h"

namespace tenfold {
namespace {

/// Work that takes about ten times as long as waking the pool, in the units of StageModel::time.
constexpr double worth_threading = 60000;

/// Enough tiles to balance the threads of a large machine.
constexpr double plenty_of_tiles = 64;

/// The contiguous runs in which a tile of a transpose covers both arrays.
constexpr std::int64_t transposed_bytes = 512;

std::vector<StageModel> schedule_stages(CpuKernel& scheduled) {
  std::vector<StageModel> models;
  scheduled.schedules.clear();
  for (std::size_t stage = 0; stage < scheduled.stages.size(); ++stage) {
    scheduled.schedules.push_back(models.emplace_back(scheduled, stage).choose());
  }
  return models;
}

/// The loops that can be tiled without any stage being repeated. A scalar temporary is repeated for
/// each tile, as that is cheaper than to give up tiles.
LoopSet shared_loops(const CpuKernel& scheduled) {
  LoopSet loops = ~LoopSet{0};
  for (const Stage& stage : scheduled.stages) {
    if (stage.kind != Stage::Kind::Temporary || stage.loops != 0) loops &= stage.loops;
  }
  return loops;
}

/// A tile near `wanted` that covers `extent` in nearly equal parts, each of whole vectors if it
/// can.
std::int64_t balanced(std::int64_t extent, std::int64_t wanted, std::int64_t lanes) {
  const std::int64_t parts = std::max<std::int64_t>((extent + wanted / 2) / wanted, 1);
  const std::int64_t tile = (extent - 1) / parts + 1;
  return std::min((tile + lanes - 1) / lanes * lanes, extent);
}

/// Fills in `tile`, given schedules for the whole extents.
void choose_tile(CpuKernel& scheduled, const std::vector<StageModel>& models, double time) {
  const std::vector<std::int64_t>& extents = scheduled.kernel.extents;
  const LoopSet shared = shared_loops(scheduled);
  const StageModel& slowest = *std::ranges::max_element(models, {}, &StageModel::time);
  const int element = slowest.widest_element();

  std::vector<std::int64_t> least(extents.size(), 1);
  std::vector<std::int64_t> lanes(extents.size(), 1);
  LoopSet contiguous = 0;
  double inner = 1;
  for (std::size_t i = 0; i < models.size(); ++i) {
    inner = std::max(inner, iterations(extents, scheduled.stages[i].scope() & ~shared));
    if (16 * models[i].time() < slowest.time()) continue;
    contiguous |= models[i].contiguous_loops();
    if (const StageSchedule& schedule = scheduled.schedules[i]; schedule.vector_loop >= 0) {
      const int loop = schedule.vector_loop;
      lanes[loop] = std::max<std::int64_t>(lanes[loop], schedule.lanes);
      least[loop] = std::max(
          {least[loop], lanes[loop], std::min<std::int64_t>(schedule.block, 512 / element)});
    }
  }
  if (std::popcount(contiguous) > 1) {
    for (const StageModel& model : models) model.lengthen_runs(least, transposed_bytes / element);
  }

  // Stages pass values through the first-level cache. A single stage only needs a tile that is long
  // enough to hide the cost of starting it.
  const auto bytes = static_cast<double>(scheduled.target.first_cache_bytes);
  double room = (models.size() > 1 ? bytes / 4 : 2 * bytes) / element / inner;
  if (time >= worth_threading) room = std::min(room, iterations(extents, shared) / 16);
  for (const int loop : members(shared)) {
    least[loop] = std::min(least[loop], extents[loop]);
    room /= static_cast<double>(least[loop]);
  }
  for (const int loop : slowest.by_stride(shared)) {
    room *= static_cast<double>(least[loop]);
    const double fits = std::min(room, static_cast<double>(extents[loop]));
    const std::int64_t wanted = std::max(least[loop], static_cast<std::int64_t>(fits));
    scheduled.tile[loop] = balanced(extents[loop], wanted, lanes[loop]);
    room /= static_cast<double>(scheduled.tile[loop]);
    if (scheduled.tile[loop] < extents[loop]) scheduled.tiled_loops.push_back(loop);
  }

  // A few tiles that overflow the cache keep nothing close and leave threads idle. Then it is
  // better for each stage to stream through memory on all threads.
  double footprint = inner * element;
  for (const int loop : members(shared)) footprint *= static_cast<double>(scheduled.tile[loop]);
  const auto tiles = static_cast<double>(scheduled.tile_count());
  const bool overflows = footprint > static_cast<double>(scheduled.target.second_cache_bytes);
  if (tiles < (overflows ? plenty_of_tiles : 4) && time >= worth_threading) {
    scheduled.tile = extents;
    scheduled.tiled_loops.clear();
  }
}

/// Gives transposed loads stages of their own, which copy a tile in the order of its memory. Read
/// in place, the lines of a tile would often fall into the same few cache sets and evict each
/// other.
void stage_transposes(CpuKernel& scheduled) {
  const LoopSet shared = shared_loops(scheduled);
  const std::vector<StageModel> models = schedule_stages(scheduled);
  std::vector<ValueId> loads;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const LoopSet scope = scheduled.stages[i].scope();
    const double bytes = iterations(scheduled.kernel.extents, scope) * models[i].widest_element();
    if (scope != shared || bytes <= static_cast<double>(scheduled.target.first_cache_bytes))
      continue;
    const std::vector<ValueId> found =
        models[i].transposed_loads(scheduled.schedules[i].vector_loop);
    loads.insert(loads.end(), found.begin(), found.end());
  }
  if (!loads.empty()) scheduled.stages = find_stages(scheduled.kernel, loads);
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
    CpuKernel one_vector = scheduled;
    one_vector.tile = scheduled.region(i);
    scheduled.schedules[i] = StageModel(one_vector, i).choose();
    scheduled.schedules[i].inside = host;
    while (scheduled.schedules[host].inside >= 0) host = scheduled.schedules[host].inside;
    times[host] += std::exchange(times[i], 0);
  }
}

}  // namespace

CpuKernel schedule_for_cpu(Kernel kernel, const CpuTarget& target) {
  CpuKernel scheduled{.kernel = std::move(kernel), .target = target};
  scheduled.stages = find_stages(scheduled.kernel);
  scheduled.tile = scheduled.kernel.extents;
  stage_transposes(scheduled);
  const std::vector<StageModel> whole = schedule_stages(scheduled);
  double time = 0;
  for (const StageModel& model : whole) time += model.time();
  choose_tile(scheduled, whole, time);

  std::vector<double> times;
  for (const StageModel& model : schedule_stages(scheduled)) times.push_back(model.time());
  nest_reductions(scheduled, times);
  if (!scheduled.tiled_loops.empty()) {
    scheduled.parallel_tiles = time >= worth_threading;
  } else {
    for (std::size_t i = 0; i < times.size(); ++i) {
      scheduled.schedules[i].parallel = times[i] >= worth_threading;
    }
  }
  return scheduled;
}

}  // namespace tenfold
