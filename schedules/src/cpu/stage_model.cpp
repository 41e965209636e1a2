#include "schedules/src/cpu/stage_model.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace tenfold {
namespace {

/// Limits on unrolling, for the sake of compile time: the steps of a loop that is written out
/// whole, those of a block, and the arithmetic and the scalar loads of all steps together.
constexpr int longest_whole = 8;
constexpr int longest_block = 16;
constexpr int most_unrolled_arithmetic = 600;
constexpr int most_scalar_loads = 64;

/// The iterations that `extent` costs when it is covered in whole steps.
std::int64_t padded(std::int64_t extent, std::int64_t step) {
  return (extent + step - 1) / step * step;
}

int floor_power_of_two(std::int64_t extent, int limit) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::min<std::int64_t>(extent, limit))));
}

}  // namespace

StageModel::StageModel(const CpuKernel& scheduled, std::size_t stage)
    : scheduled_(scheduled), stage_(scheduled.stages[stage]) {
  const Kernel& kernel = scheduled.kernel;
  int widest_part = 1;
  const auto note_type = [&](const KernelValue& value) {
    if (value.loops == 0 && value.kind != KernelValue::Kind::Reduce) return;
    widest_element_ = std::max(widest_element_, static_cast<int>(itemsize(value.dtype)));
    widest_part = std::max(widest_part, static_cast<int>(itemsize(real_dtype(value.dtype))));
  };
  for (const ValueId id : stage_.body) {
    const KernelValue& value = kernel.values[id];
    note_type(value);
    arithmetic_ += cost_of(kernel, value);
    if (value.kind == KernelValue::Kind::Choose) {
      edged_ |= value.index.loops();
      if (std::min(-estimate(value.index.low()), estimate(value.index.high()) + 1) > 4)
        halved_ |= value.index.loops();
    }
    if (value.kind == KernelValue::Kind::Load) {
      add_traffic(value.index, value.operands.empty() ? 0 : kernel.values[value.operands[0]].loops,
                  false);
      traffic_.back().load = id;
    }
  }
  for (const ValueId id : stage_.taken) {
    note_type(kernel.values[id]);
    add_traffic_from_stage(id);
  }
  for (const ValueId id : stage_.results) {
    note_type(kernel.values[id]);
    if (stage_.kind == Stage::Kind::Reduction) arithmetic_ += cost_of(kernel, kernel.values[id]);
  }
  for (const int output : stage_.outputs) add_traffic(kernel.outputs[output].index, 0, true);
  if (const auto turned = scheduled.turned.find(stage_.results[0]);
      stage_.kind == Stage::Kind::Temporary && turned != scheduled.turned.end()) {
    add_turned_store(turned->second);
  }
  machine_lanes_ = scheduled.target.vector_bytes() / widest_part;
}

void StageModel::add_traffic(const LoopIndex& index, LoopSet irregular, bool is_store) {
  Traffic traffic{.loops = index.loops() | irregular, .is_store = is_store};
  for (int loop = 0; loop < std::ssize(scheduled_.tile); ++loop) {
    const std::optional<Dim> stride = has(irregular, loop) ? std::nullopt : index.stride(loop);
    traffic.strides.push_back(stride ? std::optional(estimate(*stride)) : std::nullopt);
  }
  traffic_.push_back(std::move(traffic));
}

void StageModel::add_traffic_from_stage(ValueId value) {
  std::size_t source = 0;
  while (std::ranges::count(scheduled_.stages[source].results, value) == 0) ++source;
  Traffic traffic{.loops = scheduled_.stages[source].loops, .in_memory = false};
  traffic.strides.assign(scheduled_.tile.size(), 0);
  std::int64_t stride = 1;
  for (const int loop : scheduled_.schedules[source].loops) {
    traffic.strides[loop] = stride;
    stride = std::min(stride * scheduled_.tile[loop], narrow_index_limit);
  }
  traffic_.push_back(std::move(traffic));
}

void StageModel::add_turned_store(int loop) {
  stored_along_ = loop;
  Traffic traffic{.loops = stage_.loops, .is_store = true, .in_memory = false};
  traffic.strides.assign(scheduled_.tile.size(), narrow_index_limit);
  traffic.strides[loop] = 1;
  traffic_.push_back(std::move(traffic));
}

bool StageModel::is_large(const Traffic& traffic) const {
  const auto& extents = scheduled_.extents;
  return 4 * iterations(extents, traffic.loops) > iterations(extents, stage_.scope());
}

double StageModel::time() const {
  double per_vector = 1 + arithmetic_;
  for (const Traffic& traffic : traffic_)
    per_vector += traffic.in_memory && is_large(traffic) ? 4 : 1;
  return iterations(scheduled_.extents, stage_.scope()) * per_vector / machine_lanes_;
}

int StageModel::loop_with_stride(const Traffic& traffic, std::int64_t stride) {
  for (const int loop : members(traffic.loops)) {
    if (std::abs(traffic.strides[loop].value_or(0)) == stride) return loop;
  }
  return -1;
}

LoopSet StageModel::contiguous_loops() const {
  LoopSet loops = 0;
  for (const Traffic& traffic : traffic_) {
    const int loop = loop_with_stride(traffic, 1);
    if (loop >= 0 && traffic.in_memory && is_large(traffic)) loops |= only(loop);
  }
  return loops;
}

void StageModel::lengthen_runs(std::vector<std::int64_t>& tile, std::int64_t elements) const {
  const std::vector<std::int64_t>& extents = scheduled_.extents;
  for (const Traffic& traffic : traffic_) {
    if (!traffic.in_memory || !is_large(traffic)) continue;
    for (std::int64_t run = 1; run < elements;) {
      const int loop = loop_with_stride(traffic, run);
      if (loop < 0) break;
      tile[loop] = std::max(tile[loop], std::min(extents[loop], (elements + run - 1) / run));
      run *= extents[loop];
    }
  }
}

std::vector<ValueId> StageModel::transposed_loads(int vector_loop) const {
  std::vector<ValueId> loads;
  for (const Traffic& traffic : traffic_) {
    if (traffic.load < 0 || traffic.loops != stage_.scope() || loop_with_stride(traffic, 1) < 0)
      continue;
    if (std::abs(traffic.strides[vector_loop].value_or(0)) * widest_element_ >= 256)
      loads.push_back(traffic.load);
  }
  return loads;
}

LoopList StageModel::by_stride(LoopSet loops) const {
  const auto key = [&](int loop) {
    double least = std::numeric_limits<double>::infinity();
    double total = 0;
    for (const Traffic& traffic : traffic_) {
      const auto stride = static_cast<double>(std::abs(traffic.strides[loop].value_or(0)));
      if (stride > 0 && is_large(traffic))
        least = std::min(least, traffic.is_store ? stride - 0.5 : stride);
      total += stride;
    }
    return std::tuple(least, total, -loop);
  };
  LoopList list = members(loops);
  std::ranges::sort(list, {}, key);
  return list;
}

bool StageModel::loads_lane_by_lane(const Traffic& traffic, int loop) {
  const std::int64_t stride = traffic.strides[loop].value_or(narrow_index_limit);
  return !traffic.is_store && (stride < -1 || stride > longest_whole);
}

int StageModel::machine_lanes_along(int loop) const {
  return floor_power_of_two(scheduled_.tile[loop],
                            std::min(machine_lanes_, scheduled_.lane_limits[loop]));
}

/// For one vector.
double StageModel::time_of(const Traffic& traffic, const Way& way) const {
  const int lanes = machine_lanes_along(way.loop);
  const std::optional<std::int64_t> stride = traffic.strides[way.loop];
  if (!has(traffic.loops, way.loop)) return 0.5;
  // A single vector that depends on no other loop is loaded just once.
  const bool is_invariant =
      !traffic.is_store && traffic.loops == only(way.loop) && scheduled_.extents[way.loop] == lanes;
  if (stride == 1 || lanes == 1 || is_invariant) return 1;
  if (stride && way.unrolled_loop >= 0 && traffic.strides[way.unrolled_loop] == 1) {
    const bool is_dense = stride == way.unrolled;
    const bool halves = std::has_single_bit(static_cast<unsigned>(way.unrolled));
    const double shuffles = traffic.is_store && halves ? std::log2(way.unrolled) : way.unrolled - 1;
    if (is_dense) return 1 + shuffles;
    if (traffic.is_store && halves) return shuffles + static_cast<double>(lanes) / way.unrolled;
  }
  if (stride && std::abs(*stride) <= 4 && !traffic.is_store)
    return 1.5 * static_cast<double>(std::abs(*stride));
  return (traffic.is_store || !stride ? 3 : 2) * lanes;
}

/// For each element.
double StageModel::time_of(const Way& way) const {
  const int loop = way.loop;
  const int lanes = machine_lanes_along(loop);
  const bool across_results = stage_.reduced != 0 && !has(stage_.reduced, loop);
  double per_vector = 1 + arithmetic_;
  for (const Traffic& traffic : traffic_) {
    if (across_results && (traffic.loops & stage_.reduced) == 0) continue;
    const bool is_shared = way.unrolled_loop >= 0 && !has(traffic.loops, way.unrolled_loop);
    per_vector += time_of(traffic, way) / (is_shared ? way.unrolled : 1);
  }
  const auto repeated = [&](int along, int step) {
    const std::int64_t extent = scheduled_.tile[along];
    return static_cast<double>(padded(extent, step)) / static_cast<double>(extent);
  };
  double time = per_vector / lanes * repeated(loop, lanes);
  if (way.unrolled_loop >= 0) time *= repeated(way.unrolled_loop, way.unrolled);
  if (has(stage_.reduced, loop)) {
    const auto combine_lanes = static_cast<double>(2 * lanes * stage_.results.size());
    time += combine_lanes / iterations(scheduled_.tile, stage_.reduced);
  }
  return time;
}

/// Unrolling `other` may pay where an array is contiguous along it, and strided along `loop`.
std::optional<StageModel::Way> StageModel::unrolling(int loop, int other) const {
  const std::int64_t extent = scheduled_.tile[other];
  const int lanes = machine_lanes_along(loop);
  const auto gains = [&](const Traffic& traffic) {
    return traffic.strides[other] == 1 && has(traffic.loops, loop) && is_large(traffic);
  };
  if (other == loop || stage_.reduced != 0 || has(scheduled_.sized, other) || extent == 1 ||
      lanes == 1 || std::ranges::none_of(traffic_, gains)) {
    return std::nullopt;
  }
  const bool is_whole = extent == scheduled_.extents[other] && extent <= longest_whole;
  const int steps = is_whole ? static_cast<int>(extent)
                             : floor_power_of_two(extent, std::min(lanes, longest_block));
  const auto is_lane_by_lane = [&](const Traffic& traffic) {
    return has(traffic.loops, other) && loads_lane_by_lane(traffic, loop);
  };
  const auto scalar_loads = lanes * std::ranges::count_if(traffic_, is_lane_by_lane);
  if (steps * arithmetic_ > most_unrolled_arithmetic || steps * scalar_loads > most_scalar_loads)
    return std::nullopt;
  return Way{loop, other, steps};
}

StageModel::Way StageModel::best_way() const {
  const LoopList loops = by_stride(stage_.scope());
  if (loops.empty()) return {};
  Way best{std::ranges::min(loops, {}, [&](int loop) { return time_of({loop}); })};
  // More code takes longer to compile, so it has to be clearly faster.
  double least = 0.8 * time_of(best);
  for (const int loop : loops) {
    for (const int other : loops) {
      const std::optional<Way> way = unrolling(loop, other);
      if (way && time_of(*way) < least) least = time_of(best = *way);
    }
  }
  return best;
}

double StageModel::scheduled_time() const {
  const Way way = best_way();
  return way.loop < 0 ? 0 : time_of(way) * iterations(scheduled_.extents, stage_.scope());
}

/// Where a short vector loop is written out, each of its vectors knows which edges it crosses.
void StageModel::unroll_edges(StageSchedule& schedule) const {
  const int loop = schedule.vector_loop;
  const int lanes = machine_lanes_along(loop);
  const std::int64_t vectors = padded(scheduled_.tile[loop], lanes) / lanes;
  if (stage_.reduced != 0 || !has(edged_, loop) || has(scheduled_.sized, loop) ||
      scheduled_.tile[loop] != scheduled_.extents[loop] ||
      vectors > (has(halved_, loop) ? longest_block : 3) ||
      vectors * arithmetic_ > most_unrolled_arithmetic) {
    return;
  }
  schedule.lanes = lanes;
  schedule.unrolled_loop = loop;
  schedule.unrolled = static_cast<int>(vectors);
  schedule.peel = false;
}

bool StageModel::streams_along(int loop) const {
  return std::ranges::any_of(traffic_, [&](const Traffic& traffic) {
    return (traffic.loops & stage_.reduced) != 0 && traffic.strides[loop] == 1;
  });
}

/// True if loads and stores, and no chain of operations, set the pace.
bool StageModel::is_bound_by_memory(int loop) const {
  return arithmetic_ <= 4 && (stage_.reduced == 0 || streams_along(loop));
}

/// Several machine vectors at once hide the latency of a chain of operations, until there are too
/// few registers for them, or too much of a short loop is computed twice.
int StageModel::lanes_along(int loop) const {
  const std::int64_t extent = scheduled_.tile[loop];
  // Those that are loaded one lane at a time have no latency to hide, and are slow to compile.
  const bool is_lane_by_lane = std::ranges::any_of(traffic_, [&](const Traffic& traffic) {
    return is_large(traffic) && loads_lane_by_lane(traffic, loop);
  });
  const bool is_light_reduction = stage_.reduced != 0 && arithmetic_ <= 8;
  const int vectors = is_lane_by_lane || arithmetic_ > 400 ? 1 : is_light_reduction ? 4 : 2;
  if (!scheduled_.kernel.extents[loop].is_static()) {
    // The last vector of a loop of unknown length may repeat nearly all of the one before it.
    const int most = has(stage_.reduced, loop) ? 4 : is_bound_by_memory(loop) ? 1 : 2;
    const int limit = std::min(scheduled_.lane_limits[loop], most == 4 ? 64 : 32);
    return floor_power_of_two(extent, std::min(std::min(vectors, most) * machine_lanes_, limit));
  }
  const int least = floor_power_of_two(extent, machine_lanes_);
  int lanes = floor_power_of_two(extent, std::min(vectors * machine_lanes_, 64));
  while (lanes > least && (8 * padded(extent, lanes) > 9 * padded(extent, least) ||
                           (has(stage_.reduced, loop) && extent < 2 * lanes))) {
    lanes /= 2;
  }
  return lanes;
}

/// Sums down the columns of an array in memory take long pieces of each row, which keeps the
/// prefetcher ahead. Any other reduction keeps its accumulators in registers.
std::int64_t StageModel::block_along(int loop, int lanes) const {
  const std::int64_t extent = scheduled_.tile[loop];
  const std::int64_t longest =
      streams_along(loop) ? 2048 / (widest_element_ * std::ssize(stage_.results)) : lanes;
  if (has(scheduled_.sized, loop)) return std::max<std::int64_t>(longest / lanes, 1) * lanes;
  std::int64_t best = lanes;
  const auto cost = [&](std::int64_t block) {
    return padded(extent, block) / block * (block + lanes);
  };
  for (std::int64_t block = lanes; block <= std::min(extent, longest); block += lanes) {
    if (cost(block) <= cost(best)) best = block;
  }
  return best;
}

StageSchedule StageModel::choose() const {
  StageSchedule schedule{.loops = by_stride(stage_.loops), .reduced = by_stride(stage_.reduced)};
  const auto [loop, unrolled_loop, unrolled] = best_way();
  if (loop < 0 || scheduled_.tile[loop] == 1 || scheduled_.lane_limits[loop] == 1) return schedule;

  const auto put_first = [&](int first) {
    LoopList& list = has(stage_.reduced, first) ? schedule.reduced : schedule.loops;
    list.erase(std::ranges::find(list, first));
    list.insert(list.begin(), first);
  };
  schedule.vector_loop = loop;
  put_first(loop);
  if (unrolled_loop >= 0) {
    const bool leads =
        unrolled_loop == stored_along_ ||
        (stage_.kind == Stage::Kind::Output && traffic_.back().strides[unrolled_loop] == 1);
    if (leads) put_first(unrolled_loop);
    schedule.lanes = machine_lanes_along(loop);
    schedule.unrolled_loop = unrolled_loop;
    schedule.unrolled = unrolled;
    schedule.peel = has(edged_, loop);
    return schedule;
  }
  schedule.lanes = lanes_along(loop);
  if (stage_.reduced != 0 && !has(stage_.reduced, loop)) {
    schedule.block = block_along(loop, schedule.lanes);
  }
  // Peeling copies the body, which a masked last vector is worth only if the body is short.
  schedule.peel = has(edged_, loop) || (has(stage_.reduced, loop) && arithmetic_ <= 16) ||
                  (stage_.reduced == 0 && has(scheduled_.sized, loop) && is_bound_by_memory(loop));
  unroll_edges(schedule);
  return schedule;
}

std::vector<StageModel> schedule_stages(CpuKernel& scheduled) {
  std::vector<StageModel> models;
  scheduled.schedules.clear();
  for (std::size_t stage = 0; stage < scheduled.stages.size(); ++stage) {
    scheduled.schedules.push_back(models.emplace_back(scheduled, stage).choose());
  }
  return models;
}

LoopSet shared_loops(const CpuKernel& scheduled) {
  LoopSet loops = ~LoopSet{0};
  for (const Stage& stage : scheduled.stages) {
    if (stage.kind != Stage::Kind::Temporary || stage.loops != 0) loops &= stage.loops;
  }
  return loops;
}

}  // namespace tenfold
