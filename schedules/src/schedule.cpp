#include <algorithm>
#include <memory>
#include <utility>

#include "graph/src/passes/tiny_graphs.h"
#include "runtime/src/executable/arena.h"
#include "schedules/src/contractions/layouts.h"
#include "schedules/src/kernel/size_algebra.h"
#include "schedules/src/large_hints.h"
#include "schedules/src/memory/hosts.h"
#include "schedules/src/memory/order.h"
#include "schedules/src/plan.h"
#include "schedules/src/planner.h"
#include "schedules/src/steps.h"

namespace tenfold {
namespace {

bool has_narrow_stages(const Kernel& kernel, const AnyTarget& target) {
  double points = 1;
  for (const Dim extent : kernel.extents) points *= static_cast<double>(estimate(extent));
  const auto* const host = std::get_if<CpuTarget>(&target);
  // The stages of a kernel with symbols get guards instead.
  return host == nullptr || points < narrow_index_limit || !symbols_of(kernel).empty() ||
         std::ranges::none_of(stage_bounds(schedule_for_cpu(kernel, *host)), is_too_wide);
}

/// The elements from the first to the last of a value in its own buffer. The input of a nested
/// block may have gaps.
Dim span_of(const Node& node, const DimLayout& layout) {
  Dim span = 1;
  for (int axis = 0; axis < node.type.rank(); ++axis) {
    span = span + (node.type.shape[axis] - 1) * magnitude(layout.strides[axis]);
  }
  return span;
}

void guard_against_empty_arrays(const Graph& graph, const Group& group, Planner& planner) {
  for (const Instance& instance : group.instances()) {
    const Node& node = graph[instance.element.node];
    for (const Dim extent : node.type.shape) planner.guard(1, extent);
    for (const NodeId operand : node.operands) {
      for (const Dim extent : graph[operand].type.shape) planner.guard(1, extent);
    }
  }
}

bool computes(const Node& node) {
  return node.is(OpClass::Elementwise) || node.is(OpClass::Reduction);
}

struct LoweredFusion {
  Fusion fusion;
  std::vector<LoweredGroup> groups;
  /// What must be below the limit of 32-bit indexes.
  std::vector<Dim> bounds;
};

/// Generated code for the CPU indexes with 32 bits. The nodes of a group that needs more go to
/// precompiled kernels, and the rest is fused again.
LoweredFusion fuse_and_lower(const Graph& graph, const std::vector<NodePlacement>& placements,
                             const Folds& folds, const AnyTarget& target, bool generates_kernels,
                             bool chains) {
  const bool is_for_gpu = std::holds_alternative<gpu::Target>(target);
  std::vector<bool> precompiled(graph.nodes.size(), !generates_kernels);
  for (const auto& [last, fold] : folds) {
    for (const NodeId id : fold.nodes) precompiled[id] = true;
  }
  for (;;) {
    LoweredFusion lowered{fuse(graph, placements, precompiled, chains)};
    for (const Group& group : lowered.fusion.groups) {
      LoweredGroup candidate = lower_group(graph, placements, group);
      std::vector<Dim> bounds = index_bounds(candidate.kernel);
      for (const NodeId input : candidate.inputs)
        bounds.push_back(span_of(graph[input], placements[input].layout));
      if (std::ranges::none_of(bounds, is_too_wide) &&
          has_narrow_stages(candidate.kernel, target)) {
        lowered.groups.push_back(std::move(candidate));
        lowered.bounds.insert(lowered.bounds.end(), bounds.begin(), bounds.end());
      } else if (is_for_gpu) {
        lowered.groups.push_back(lower_group(graph, placements, group, int64));
      } else {
        for (const Instance& instance : group.instances())
          precompiled[instance.element.node] = true;
      }
    }
    if (lowered.groups.size() == lowered.fusion.groups.size()) return lowered;
  }
}

template <class T>
void permute(std::vector<T>& items, const std::vector<int>& order) {
  std::vector<T> permuted;
  permuted.reserve(items.size());
  for (const int i : order) permuted.push_back(std::move(items[i]));
  items = std::move(permuted);
}

std::vector<NodePlacement> place_values(const Graph& graph, const Boundary& boundary,
                                        const std::map<NodeId, Shape>& strides = {}) {
  if (!boundary.updates_in_place()) return place_values(graph, boundary.inputs, {}, strides);
  std::vector<NodeId> updaters = find_updaters(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!graph[id].is_primitive() && !(id < graph.input_count && boundary.may_overwrite(id)))
      updaters[id] = -1;
  }
  return place_values(graph, boundary.inputs, updaters, strides);
}

void order_steps(Draft& draft, const Boundary& boundary) {
  const std::vector<int> order =
      order_for_least_memory(draft.uses, draft.block.buffers, boundary.updates_in_place());
  permute(draft.block.steps, order);
  permute(draft.summaries, order);
  permute(draft.uses, order);
}

void move_into_hosts(StepBlock& block, const std::vector<BufferId>& hosts) {
  for (BufferId id = 0; id < std::ssize(hosts); ++id) {
    if (hosts[id] == id) continue;
    const bool in_result = block.buffers[hosts[id]].home == Buffer::Home::Result;
    block.buffers[id].home = in_result ? Buffer::Home::InResult : Buffer::Home::InArena;
    block.buffers[id].place = hosts[id];
  }
}

}  // namespace

Overwrites Planner::plan_block(const Graph& graph, const Boundary& boundary, Draft& draft) {
  std::vector<NodePlacement> placements = place_values(graph, boundary);
  Folds folds;
  if (!is_for_gpu()) {
    folds = find_folds(graph, placements);
    const std::map<NodeId, Shape> strides = choose_layouts(graph, placements, folds);
    if (!strides.empty()) placements = place_values(graph, boundary, strides);
  }
  const bool chains = generates_kernels_ && !is_for_gpu() && is_tiny(graph) &&
                      std::ranges::any_of(graph.nodes, computes);
  LoweredFusion lowered =
      fuse_and_lower(graph, placements, folds, target_, generates_kernels_, chains);
  for (const Group& group : lowered.fusion.groups) guard_against_empty_arrays(graph, group, *this);
  for (const Dim bound : lowered.bounds) guard(bound, narrow_index_limit - 1);
  const std::vector<Run> runs =
      find_runs(graph, placements, lowered.fusion, lowered.groups, chains);
  draft = draft_steps(graph, boundary, placements, folds, lowered.fusion, runs,
                      std::move(lowered.groups), *this);
  order_steps(draft, boundary);
  std::vector<BufferId> hosts = choose_hosts(draft.uses, draft.block.buffers);
  // A result that is used early could not take the memory of a carry or a donated argument.
  if (!boundary.updates_in_place() && !is_for_gpu())
    lodge_in_results(draft.uses, draft.block.buffers, hosts);
  move_into_hosts(draft.block, hosts);
  return {draft.uses, draft.block.buffers, hosts};
}

Plan schedule(const Graph& graph, const AnyTarget& target, const ScheduleOptions& options) {
  Boundary boundary{.donated = options.donated};
  for (const Shape& strides : options.input_strides) boundary.inputs.push_back({0, strides});
  const Substitution large = large_hints(graph);
  const HintScope scope(large);
  Substitution hints = graph.hints;
  for (const auto& [name, size] : large) hints.emplace(name, default_hint);
  Plan plan = Planner(target, hints, options.generates_kernels).plan_outermost(graph, boundary);
  if (!plan.program.guards.empty()) {
    plan.program.fallback =
        std::make_shared<const Program>(Planner(target, hints, /*generates_kernels=*/false)
                                            .plan_outermost(graph, boundary)
                                            .program);
  }
  if (large.empty()) lay_out_memory(plan.program);
  return plan;
}

}  // namespace tenfold
