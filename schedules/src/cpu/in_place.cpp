// When a kernel may store an output over one of its inputs.

#include <algorithm>

#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {
namespace {

bool is_read_only_where_written(const Kernel& kernel, int input, int output) {
  return std::ranges::none_of(kernel.values, [&](const KernelValue& value) {
    return value.kind == KernelValue::Kind::Load && value.buffer == input &&
           (!value.operands.empty() || value.index != kernel.outputs[output].index);
  });
}

bool stores_after_last_load(const CpuKernel& scheduled, int input) {
  const Kernel& kernel = scheduled.kernel;
  const StageSchedule& schedule = scheduled.schedules.back();
  // The two parts of a complex element may be stored apart, with loads between them.
  if (kernel.outputs.size() != 1 || is_complex(kernel.inputs[input]) || schedule.parallel)
    return false;
  // An element that is computed twice would read its own result the second time.
  const auto is_even = [&](int loop) {
    return scheduled.extents[loop] % scheduled.tile[loop] == 0;
  };
  return scheduled.sized == 0 && std::ranges::all_of(scheduled.tiled_loops, is_even) &&
         (schedule.unrolled_loop < 0 || schedule.unrolled_loop == schedule.vector_loop ||
          scheduled.tile[schedule.unrolled_loop] % schedule.unrolled == 0) &&
         (schedule.vector_loop < 0 || scheduled.tile[schedule.vector_loop] % schedule.lanes == 0);
}

/// True if a tile's outputs are small, and can be copied out in runs.
bool can_hold_outputs(const CpuKernel& scheduled) {
  if (scheduled.sized != 0 && scheduled.tiled_loops.empty()) return false;
  const Kernel& kernel = scheduled.kernel;
  double bytes = 0;
  for (std::size_t i = 0; i < scheduled.stages.size(); ++i) {
    const Stage& stage = scheduled.stages[i];
    const LoopList& loops = scheduled.schedules[i].loops;
    for (const int number : stage.outputs) {
      const KernelOutput& output = kernel.outputs[number];
      if (!loops.empty() && output.index.coefficient(loops[0]) != 1) return false;
      bytes += iterations(scheduled.tile, stage.loops) *
               static_cast<double>(itemsize(kernel.values[output.value].dtype));
    }
  }
  return bytes <= static_cast<double>(scheduled.target.second_cache_bytes);
}

}  // namespace

bool can_overwrite(const CpuKernel& scheduled, int input, int output) {
  // A tile that is moved back may read what its neighbour has stored, but it keeps nothing of that.
  return (scheduled.holds_outputs || stores_after_last_load(scheduled, input)) &&
         is_read_only_where_written(scheduled.kernel, input, output);
}

void allow_overwriting(CpuKernel& scheduled, const std::vector<int>& inputs) {
  const Kernel& kernel = scheduled.kernel;
  const auto gains = [&](int input) {
    for (int output = 0; output < std::ssize(kernel.outputs); ++output) {
      if (kernel.inputs[input] == kernel.values[kernel.outputs[output].value].dtype &&
          is_read_only_where_written(kernel, input, output)) {
        return !stores_after_last_load(scheduled, input);
      }
    }
    return false;
  };
  if (std::ranges::none_of(inputs, gains) || !can_hold_outputs(scheduled) ||
      !std::ranges::all_of(scheduled.alternatives, can_hold_outputs)) {
    return;
  }
  scheduled.holds_outputs = true;
  for (CpuKernel& other : scheduled.alternatives) other.holds_outputs = true;
}

}  // namespace tenfold
