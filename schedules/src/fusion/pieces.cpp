#include "schedules/src/fusion/pieces.h"

#include <numeric>

#include "schedules/src/fusion/group.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold {
namespace {

constexpr int longest_uncut = 3 * heaviest_group;
/// A piece leaves room for nodes that its kernel computes at several positions.
constexpr int heaviest_piece = 4 * heaviest_group / 5;
constexpr int lightest_piece = heaviest_piece / 3;

/// For each node, how many values from before it are read by it or soon after. One that is read
/// much later is stored wherever the cut goes.
std::vector<int> count_crossings(const Graph& graph, const std::vector<NodeFacts>& facts) {
  std::vector<NodeId> last_near_reader(graph.nodes.size());
  std::iota(last_near_reader.begin(), last_near_reader.end(), 0);
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) {
      if (id - operand <= heaviest_piece) last_near_reader[operand] = id;
    }
  }
  std::vector<int> crossings(graph.nodes.size() + 1);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (facts[id].from_memory) continue;
    ++crossings[id + 1];
    --crossings[last_near_reader[id] + 1];
  }
  std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
  return crossings;
}

}  // namespace

int weight_of(const Graph& graph, const Node& node) {
  if (node.is(OpClass::View)) return 0;
  if (node.is(OpClass::Reduction))
    return estimate(reduced_count(graph, node)) > longest_unrolled ? 12 : 4;
  return 1 + cost_of(node.op, node.type.dtype) / 8;
}

void cut_long_runs(const Graph& graph, std::vector<NodeFacts>& facts) {
  const std::vector<int> crossings = count_crossings(graph, facts);
  std::vector<std::int64_t> weight_before(graph.nodes.size() + 1);
  for (NodeId id = 0; id < graph.size(); ++id) {
    weight_before[id + 1] =
        weight_before[id] + (facts[id].fusible ? weight_of(graph, graph[id]) : 0);
  }
  const auto weight = [&](NodeId from, NodeId to) {
    return weight_before[to] - weight_before[from];
  };
  const auto next_cut = [&](NodeId from, NodeId end) {
    if (weight(from, end) <= heaviest_piece) return end;
    NodeId best = from + 1;
    for (NodeId cut = from + 1; weight(from, cut) <= heaviest_piece; ++cut) {
      if (weight(from, best) < lightest_piece || crossings[cut] <= crossings[best]) best = cut;
    }
    return best;
  };

  for (NodeId start = 0, end = 0; start < graph.size(); start = ++end) {
    while (end < graph.size() && (facts[end].fusible || !graph[end].is_primitive())) ++end;
    if (weight(start, end) <= longest_uncut) continue;
    for (NodeId from = start; from < end;) {
      const NodeId piece = from;
      for (const NodeId cut = next_cut(from, end); from < cut; ++from) facts[from].piece = piece;
    }
  }
}

}  // namespace tenfold
