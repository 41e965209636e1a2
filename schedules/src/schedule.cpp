#include <algorithm>
#include <memory>
#include <utility>

#include "graph/src/passes/tiny_graphs.h"
#include "runtime/src/executable/arena.h"
#include "schedules/src/contractions/layouts.h"
#include "schedules/src/fusion/fuse_and_lower.h"
#include "schedules/src/large_hints.h"
#include "schedules/src/memory/hosts.h"
#include "schedules/src/memory/order.h"
#include "schedules/src/plan.h"
#include "schedules/src/planner.h"
#include "schedules/src/steps.h"

namespace tenfold {
namespace {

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
