#include "schedules/src/cpu/cpu_kernel.h"

#include <algorithm>

#include "runtime/src/core/fail.h"

namespace tenfold {

std::int64_t CpuKernel::tile_count() const {
  std::int64_t count = 1;
  for (const int loop : tiled_loops) count *= tiles_along(loop);
  return count;
}

std::vector<std::int64_t> CpuKernel::region(std::size_t stage) const {
  std::vector<std::int64_t> extents = tile;
  if (const int host = schedules[stage].inside; host >= 0) {
    for (const int loop : members(stages[stage].loops)) extents[loop] = 1;
    if (const StageSchedule& around = schedules[host]; around.vector_loop >= 0) {
      extents[around.vector_loop] = std::max<std::int64_t>(around.block, around.lanes);
    }
  }
  return extents;
}

bool has_narrow_stages(const CpuKernel& scheduled) {
  for (std::size_t i = 0; i < scheduled.stages.size(); ++i) {
    if (iterations(scheduled.region(i), scheduled.stages[i].loops) >= narrow_index_limit)
      return false;
  }
  return true;
}

bool can_overwrite(const CpuKernel& scheduled, int input) {
  const Kernel& kernel = scheduled.kernel;
  const StageSchedule& schedule = scheduled.schedules.back();
  // The two parts of a complex element may be stored apart, with loads between them.
  if (kernel.outputs.size() != 1 || is_complex(kernel.inputs[input]) || schedule.parallel)
    return false;
  // An element that is computed twice would read its own result the second time.
  const auto is_even = [&](int loop) { return kernel.extents[loop] % scheduled.tile[loop] == 0; };
  if (!std::ranges::all_of(scheduled.tiled_loops, is_even) ||
      (schedule.vector_loop >= 0 && scheduled.tile[schedule.vector_loop] % schedule.lanes != 0)) {
    return false;
  }
  return std::ranges::none_of(kernel.values, [&](const KernelValue& value) {
    return value.kind == KernelValue::Kind::Load && value.buffer == input &&
           (!value.operands.empty() || value.index != kernel.outputs[0].index);
  });
}

std::string to_string(const CpuKernel& scheduled) {
  std::string text = to_string(scheduled.kernel);
  text +=
      fmt::format("tiles of {} over {}{}, for {}-byte vectors\n", list_to_string(scheduled.tile),
                  scheduled.tiled_loops, scheduled.parallel_tiles ? " in parallel" : "",
                  scheduled.target.vector_bytes());
  for (std::size_t i = 0; i < scheduled.stages.size(); ++i) {
    const StageSchedule& schedule = scheduled.schedules[i];
    text += fmt::format("stage {}: values {}, loops {}", i,
                        list_to_string(scheduled.stages[i].results), schedule.loops);
    if (!schedule.reduced.empty()) text += fmt::format(", reducing {}", schedule.reduced);
    if (schedule.vector_loop >= 0) {
      text += fmt::format(", {} lanes along i{}", schedule.lanes, schedule.vector_loop);
    }
    if (schedule.block > 1) text += fmt::format(", in blocks of {}", schedule.block);
    if (schedule.inside >= 0) text += fmt::format(", inside stage {}", schedule.inside);
    if (schedule.peel) text += ", peeled";
    text += schedule.parallel ? ", in parallel\n" : "\n";
  }
  return text;
}

}  // namespace tenfold
