#include <algorithm>
#include <utility>

#include "schedules/src/memory/arena.h"
#include "schedules/src/memory/order.h"
#include "schedules/src/plan.h"
#include "schedules/src/steps.h"

namespace tenfold {
namespace {

bool fits_32_bits(const Kernel& kernel, const CpuTarget& target) {
  double points = 1;
  for (const std::int64_t extent : kernel.extents) points *= static_cast<double>(extent);
  return has_narrow_indexes(kernel) &&
         (points < narrow_index_limit || has_narrow_stages(schedule_for_cpu(kernel, target)));
}

/// Generated code indexes with 32 bits. The nodes of a group that needs more go to precompiled
/// kernels, and the rest is fused again.
Draft fuse_and_lower(const Graph& graph, const std::vector<Placement>& placements,
                     const CpuTarget& target) {
  std::vector<bool> precompiled(graph.nodes.size());
  const auto is_narrow = [&](NodeId id) { return graph[id].size() < narrow_index_limit; };
  for (;;) {
    const Fusion fusion = fuse(graph, placements, precompiled);
    std::vector<LoweredGroup> lowered;
    for (const Group& group : fusion.groups) {
      LoweredGroup candidate = lower_group(graph, placements, group);
      if (fits_32_bits(candidate.kernel, target) &&
          std::ranges::all_of(candidate.inputs, is_narrow)) {
        lowered.push_back(std::move(candidate));
      } else {
        for (const Instance& instance : group.instances())
          precompiled[instance.element.node] = true;
      }
    }
    if (lowered.size() == fusion.groups.size()) {
      return draft_steps(graph, placements, fusion, std::move(lowered), target);
    }
  }
}

template <class T>
void permute(std::vector<T>& items, const std::vector<int>& order) {
  std::vector<T> permuted;
  permuted.reserve(items.size());
  for (const int i : order) permuted.push_back(std::move(items[i]));
  items = std::move(permuted);
}

void order_steps(Draft& draft) {
  const std::vector<int> order = order_for_least_memory(draft.uses, draft.plan.program.buffers);
  permute(draft.plan.program.steps, order);
  permute(draft.plan.summaries, order);
  permute(draft.uses, order);
}

void place_buffers(Program& program, const std::vector<BufferUse>& uses) {
  const ArenaPlan arena = plan_arena(uses, program.buffers);
  program.arena_bytes = arena.bytes;
  for (std::size_t id = 0; id < program.buffers.size(); ++id) {
    Buffer& buffer = program.buffers[id];
    if (buffer.home != Buffer::Home::Arena) continue;
    const BufferId host = arena.host[id];
    if (program.buffers[host].home == Buffer::Home::Result) {
      buffer.home = Buffer::Home::InResult;
      buffer.place = host;
    } else {
      buffer.place = arena.offsets[host];
    }
  }
}

}  // namespace

Plan schedule(const Graph& graph, const CpuTarget& target, std::span<const Strides> input_strides) {
  const std::vector<Placement> placements = place_values(graph, input_strides);
  Draft draft = fuse_and_lower(graph, placements, target);
  order_steps(draft);
  place_buffers(draft.plan.program, draft.uses);
  return std::move(draft.plan);
}

}  // namespace tenfold
