#include "graph/src/passes/control_flow/invariants.h"

#include <algorithm>

namespace tenfold {
namespace {

/// A value this small costs nothing to keep, whatever it is made from.
constexpr std::int64_t small_size = 256;

/// A fused kernel can run through far more values than memory holds. Beyond this size, nothing is
/// stored that is larger than what it is made from, however costly it is.
constexpr std::int64_t largest_expansion = 1 << 22;

/// Up to this cost, computing an element again is no slower than loading it.
constexpr int cheap_cost = 12;

/// What it takes to make a value inside the loop.
struct Making {
  /// The largest array that is read.
  std::int64_t source_size = 0;
  int cost = 0;
};

/// A symbolic extent counts as long whatever its hint is, since the choice must serve any size.
std::int64_t size_of(const Node& node) {
  if (is_static(node.type.shape)) return node.size();
  double size = 1;
  for (const Dim extent : node.type.shape) {
    size *= static_cast<double>(
        std::max<std::int64_t>(estimate(extent), extent.is_static() ? 0 : 4096));
  }
  return static_cast<std::int64_t>(std::min(size, 0x1p60));
}

bool is_worth_storing(const Graph& graph, const Node& node, const Making& making) {
  if (node.operands.empty()) return false;
  const bool expands = size_of(node) > std::max(making.source_size, small_size);
  if (node.is(OpClass::View)) {
    // Of the views, only a reshape of another can need a copy.
    return node.is(Op::Reshape) && graph[node.operands[0]].is(OpClass::View) && !expands;
  }
  const bool fuses = node.is(OpClass::Elementwise) || node.is(Op::Pad) || node.is(Op::Gather);
  return !fuses || !expands || (making.cost > cheap_cost && size_of(node) <= largest_expansion);
}

/// What a contraction or a call reads is stored anyway, so it is better stored once.
void move_stored_operands(const Graph& graph, std::vector<Invariance>& kinds) {
  std::vector<bool> stored(graph.nodes.size());
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (node.is(Op::DotGeneral) || node.is(Op::Call) || (stored[id] && node.is(OpClass::View))) {
      for (const NodeId operand : node.operands) stored[operand] = true;
    } else if (stored[id] && kinds[id] == Invariance::Stays && !node.operands.empty()) {
      kinds[id] = Invariance::Moves;
    }
  }
}

}  // namespace

std::vector<Invariance> find_invariants(const Graph& graph, const std::vector<bool>& fixed_inputs,
                                        bool surely_runs) {
  std::vector<Invariance> kinds(graph.nodes.size(), Invariance::Varies);
  std::vector<Making> makings(graph.nodes.size());
  const auto varies = [&](NodeId id) { return kinds[id] == Invariance::Varies; };
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if ((id < graph.input_count && !fixed_inputs[id]) || node.can_fail() || node.is(Op::Barrier) ||
        (node.is(Op::Call) && !surely_runs) || std::ranges::any_of(node.operands, varies)) {
      continue;
    }
    Making making{.cost = node.is_primitive() ? info(node.op).cost : 0};
    for (const NodeId operand : node.operands) {
      making.source_size = std::max(making.source_size, makings[operand].source_size);
      making.cost = std::min(making.cost + makings[operand].cost, cheap_cost + 1);
    }
    const bool moves = node.is(Op::Call) || is_worth_storing(graph, node, making);
    kinds[id] = moves ? Invariance::Moves : Invariance::Stays;
    makings[id] = moves || !node.is_primitive() ? Making{size_of(node)} : making;
  }
  move_stored_operands(graph, kinds);
  return kinds;
}

}  // namespace tenfold
