#include "schedules/src/cpu/transposes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "schedules/src/cpu/stage_model.h"

namespace tenfold {
namespace {

constexpr std::int64_t longest_short_row = 64;

double time_of(CpuKernel& scheduled) {
  double time = 0;
  for (const StageModel& model : schedule_stages(scheduled)) time += model.scheduled_time();
  return time;
}

/// Read in place, the lines of a tile of a large transpose would often fall into the same few cache
/// sets and evict each other. With symbols, the copy keeps the order of its memory.
std::vector<ValueId> stage_large_loads(CpuKernel& scheduled) {
  const LoopSet shared = shared_loops(scheduled);
  const std::vector<StageModel> models = schedule_stages(scheduled);
  std::vector<ValueId> loads;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const LoopSet scope = scheduled.stages[i].scope();
    const double bytes = iterations(scheduled.extents, scope) * models[i].widest_element();
    if (scope != shared || bytes <= static_cast<double>(scheduled.target.first_cache_bytes))
      continue;
    const int loop = scheduled.schedules[i].vector_loop;
    if (loop < 0) continue;
    for (const ValueId load : models[i].transposed_loads(loop)) {
      loads.push_back(load);
      if (scheduled.sized == 0) scheduled.turned[load] = loop;
    }
  }
  if (!loads.empty()) scheduled.stages = find_stages(scheduled.kernel, loads);
  return loads;
}

/// Short rows that are reduced fill vectors only if each lane takes another row.
void stage_short_rows(CpuKernel& scheduled, std::vector<ValueId> loads) {
  const LoopSet shared = shared_loops(scheduled);
  CpuKernel staged = scheduled;
  for (ValueId id = 0; id < scheduled.kernel.size(); ++id) {
    const KernelValue& value = scheduled.kernel.values[id];
    const LoopList own = members(value.loops & ~shared);
    if (value.kind != KernelValue::Kind::Load || !value.operands.empty() || own.size() != 1 ||
        (value.loops & shared) != shared || value.index.stride(own[0]) != Dim(1) ||
        scheduled.extents[own[0]] > longest_short_row) {
      continue;
    }
    for (const int loop : members(shared)) {
      if (value.index.stride(loop) != Dim(scheduled.extents[own[0]])) continue;
      staged.turned[id] = loop;
      loads.push_back(id);
    }
  }
  if (staged.turned.size() == scheduled.turned.size()) return;
  staged.stages = find_stages(staged.kernel, loads);
  if (time_of(staged) < 0.9 * time_of(scheduled)) scheduled = std::move(staged);
}

}  // namespace

void stage_transposes(CpuKernel& scheduled) {
  std::vector<ValueId> loads = stage_large_loads(scheduled);
  if (scheduled.sized == 0) stage_short_rows(scheduled, std::move(loads));
}

}  // namespace tenfold
