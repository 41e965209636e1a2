#include "schedules/src/fusion/fuse_and_lower.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "schedules/src/kernel/size_algebra.h"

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

}  // namespace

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

}  // namespace tenfold
