#include <algorithm>
#include <cstdlib>
#include <utility>

#include "schedules/src/memory/arena.h"
#include "schedules/src/memory/order.h"
#include "schedules/src/plan.h"
#include "schedules/src/planner.h"
#include "schedules/src/steps.h"

namespace tenfold {
namespace {

bool fits_32_bits(const Kernel& kernel, const AnyTarget& target) {
  double points = 1;
  for (const std::int64_t extent : kernel.extents) points *= static_cast<double>(extent);
  const auto* const host = std::get_if<CpuTarget>(&target);
  return has_narrow_indexes(kernel) && (host == nullptr || points < narrow_index_limit ||
                                        has_narrow_stages(schedule_for_cpu(kernel, *host)));
}

/// The elements from the first to the last of a value in its own buffer. The input of a nested
/// block may have gaps.
std::int64_t span_of(const Node& node, const Layout& layout) {
  std::int64_t span = 1;
  for (int axis = 0; axis < node.type.rank(); ++axis) {
    span += (node.type.shape[axis].value() - 1) * std::abs(layout.strides[axis]);
  }
  return span;
}

struct LoweredFusion {
  Fusion fusion;
  std::vector<LoweredGroup> groups;
};

/// Generated code for the CPU indexes with 32 bits. The nodes of a group that needs more go to
/// precompiled kernels, and the rest is fused again.
LoweredFusion fuse_and_lower(const Graph& graph, const std::vector<Placement>& placements,
                             const AnyTarget& target) {
  const bool is_for_gpu = std::holds_alternative<gpu::Target>(target);
  std::vector<bool> precompiled(graph.nodes.size());
  const auto is_narrow = [&](NodeId id) {
    return span_of(graph[id], placements[id].layout) < narrow_index_limit;
  };
  for (;;) {
    Fusion fusion = fuse(graph, placements, precompiled);
    std::vector<LoweredGroup> lowered;
    for (const Group& group : fusion.groups) {
      LoweredGroup candidate = lower_group(graph, placements, group);
      if (fits_32_bits(candidate.kernel, target) &&
          std::ranges::all_of(candidate.inputs, is_narrow)) {
        lowered.push_back(std::move(candidate));
      } else if (is_for_gpu) {
        lowered.push_back(lower_group(graph, placements, group, int64));
      } else {
        for (const Instance& instance : group.instances())
          precompiled[instance.element.node] = true;
      }
    }
    if (lowered.size() == fusion.groups.size()) {
      return {std::move(fusion), std::move(lowered)};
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

/// Copying an array once a call costs little, so only nested blocks take pains to update in place.
std::vector<Placement> place_values(const Graph& graph, const Boundary& boundary) {
  if (!boundary.is_nested()) return place_values(graph, boundary.inputs, {});
  std::vector<NodeId> updaters = find_updaters(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!graph[id].is_primitive() && !(id < graph.input_count && boundary.may_overwrite(id)))
      updaters[id] = -1;
  }
  return place_values(graph, boundary.inputs, updaters);
}

void order_steps(Draft& draft, const Boundary& boundary) {
  const std::vector<int> order =
      order_for_least_memory(draft.uses, draft.block.buffers, boundary.is_nested());
  permute(draft.block.steps, order);
  permute(draft.summaries, order);
  permute(draft.uses, order);
}

void place_buffers(StepBlock& block, const ArenaPlan& arena) {
  block.arena_bytes = arena.bytes;
  for (std::size_t id = 0; id < block.buffers.size(); ++id) {
    Buffer& buffer = block.buffers[id];
    if (buffer.home != Buffer::Home::Arena) continue;
    const BufferId host = arena.host[id];
    if (block.buffers[host].home == Buffer::Home::Result) {
      buffer.home = Buffer::Home::InResult;
      buffer.place = host;
    } else {
      buffer.place = arena.offsets[host];
    }
  }
}

}  // namespace

Overwrites Planner::plan_block(const Graph& graph, const Boundary& boundary, Draft& draft) {
  const std::vector<Placement> placements = place_values(graph, boundary);
  LoweredFusion lowered = fuse_and_lower(graph, placements, target_);
  draft =
      draft_steps(graph, boundary, placements, lowered.fusion, std::move(lowered.groups), *this);
  order_steps(draft, boundary);
  const ArenaPlan arena = plan_arena(draft.uses, draft.block.buffers);
  place_buffers(draft.block, arena);
  return {draft.uses, draft.block.buffers, arena.host};
}

Plan schedule(const Graph& graph, const AnyTarget& target, const ScheduleOptions& options) {
  Boundary boundary;
  for (const Shape& strides : options.input_strides)
    boundary.inputs.push_back(DimLayout{0, strides}.fixed());
  return Planner(target).plan_outermost(graph, boundary);
}

}  // namespace tenfold
