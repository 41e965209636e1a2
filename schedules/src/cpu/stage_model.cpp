#include "schedules/src/cpu/stage_model.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace tenfold {
namespace {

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
    if (value.kind == KernelValue::Kind::Choose) edged_ |= value.index.loops();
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

/// The time for each element if `loop` is the one that is vectorised.
double StageModel::time_along(int loop) const {
  const std::int64_t extent = scheduled_.tile[loop];
  const int lanes =
      floor_power_of_two(extent, std::min(machine_lanes_, scheduled_.lane_limits[loop]));
  const bool across_results = stage_.reduced != 0 && !has(stage_.reduced, loop);
  double per_vector = 1 + arithmetic_;
  for (const Traffic& traffic : traffic_) {
    if (across_results && (traffic.loops & stage_.reduced) == 0) continue;
    const std::optional<std::int64_t> stride = traffic.strides[loop];
    if (!has(traffic.loops, loop)) {
      per_vector += 0.5;
    } else if (stride == 1 || lanes == 1) {
      per_vector += 1;
    } else if (stride && std::abs(*stride) <= 4 && !traffic.is_store) {
      per_vector += 1.5 * static_cast<double>(std::abs(*stride));
    } else {
      per_vector += (traffic.is_store || !stride ? 3 : 2) * lanes;
    }
  }
  double time =
      per_vector / lanes * static_cast<double>(padded(extent, lanes)) / static_cast<double>(extent);
  if (has(stage_.reduced, loop)) {
    const auto combine_lanes = static_cast<double>(2 * lanes * stage_.results.size());
    time += combine_lanes / iterations(scheduled_.tile, stage_.reduced);
  }
  return time;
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
  const int vectors = stage_.reduced != 0 && arithmetic_ <= 8 ? 4 : arithmetic_ <= 400 ? 2 : 1;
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
  LoopList candidates = by_stride(stage_.scope());
  if (candidates.empty()) return schedule;
  const int loop = std::ranges::min(candidates, {}, [&](int l) { return time_along(l); });
  if (scheduled_.tile[loop] == 1 || scheduled_.lane_limits[loop] == 1) return schedule;

  schedule.vector_loop = loop;
  schedule.lanes = lanes_along(loop);
  LoopList& list = has(stage_.reduced, loop) ? schedule.reduced : schedule.loops;
  list.erase(std::ranges::find(list, loop));
  list.insert(list.begin(), loop);
  if (stage_.reduced != 0 && !has(stage_.reduced, loop)) {
    schedule.block = block_along(loop, schedule.lanes);
  }
  // Peeling copies the body, which a masked last vector is worth only if the body is short.
  schedule.peel = has(edged_, loop) || (has(stage_.reduced, loop) && arithmetic_ <= 16) ||
                  (stage_.reduced == 0 && has(scheduled_.sized, loop) && is_bound_by_memory(loop));
  return schedule;
}

}  // namespace tenfold
