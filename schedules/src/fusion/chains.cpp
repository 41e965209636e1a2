#include "schedules/src/fusion/chains.h"

#include <algorithm>

namespace tenfold {
namespace {

/// Apart, kernels compile in parallel, and equal ones compile once.
constexpr std::size_t most_links = 48;
constexpr std::size_t most_values = 3000;

/// The caller's thread may have a small stack.
constexpr double largest_local_bytes = 4 << 10;
constexpr double most_local_bytes = 32 << 10;

bool is_quick_to_compile(std::span<const LoweredGroup> lowered) {
  std::size_t values = 0;
  for (const LoweredGroup& group : lowered) {
    if (!symbols_of(group.kernel).empty()) return false;
    values += group.kernel.values.size();
  }
  return lowered.size() <= most_links && values <= most_values;
}

void find_locals(const Graph& graph, const std::vector<NodePlacement>& placements,
                 const Fusion& fusion, std::span<const LoweredGroup> lowered,
                 std::vector<Run>& runs) {
  std::vector<bool> read_later(graph.nodes.size());
  for (const NodeId output : graph.outputs) read_later[placements[output].base] = true;
  for (const NodeId call : fusion.calls) {
    for (const NodeId operand : graph[call].operands) read_later[placements[operand].base] = true;
  }
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    double room = run->groups.size() > 1 ? most_local_bytes : 0;
    for (const std::size_t number : run->groups) {
      for (const Access& output : fusion.groups[number].outputs()) {
        const double bytes = bytes_of(graph[output.node]);
        if (read_later[output.node] || bytes > std::min(room, largest_local_bytes)) continue;
        run->locals.push_back(output.node);
        room -= bytes;
      }
    }
    for (const std::size_t number : run->groups) {
      for (const NodeId input : lowered[number].inputs) read_later[input] = true;
    }
  }
}

}  // namespace

std::vector<Run> find_runs(const Graph& graph, const std::vector<NodePlacement>& placements,
                           const Fusion& fusion, std::span<const LoweredGroup> lowered,
                           bool may_chain) {
  const bool chains = may_chain && is_quick_to_compile(lowered);
  std::vector<Run> runs;
  // Both lists run against the graph's order.
  auto call = fusion.calls.rbegin();
  for (std::size_t number = fusion.groups.size(); number-- > 0;) {
    const auto before = call;
    while (call != fusion.calls.rend() && *call < fusion.groups[number].root()) ++call;
    if (!chains || runs.empty() || call != before) runs.emplace_back();
    runs.back().groups.push_back(number);
  }
  if (chains) find_locals(graph, placements, fusion, lowered, runs);
  return runs;
}

}  // namespace tenfold
