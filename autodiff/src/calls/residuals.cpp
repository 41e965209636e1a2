#include "autodiff/src/calls/residuals.h"

#include <algorithm>

#include "autodiff/src/calls/vertex_cut.h"

namespace tenfold {
namespace {

/// An elementary function takes longer than writing and reading its result.
constexpr int least_expensive_cost = 20;

bool is_cheap(const Node& node) {
  if (!node.is_primitive()) return node.kind == Node::Kind::Constant;
  switch (class_of(node.op)) {
    case OpClass::Source:
    case OpClass::View:
    case OpClass::Assembly:
    case OpClass::Identity: return true;
    case OpClass::Elementwise: return info(node.op).cost < least_expensive_cost;
    case OpClass::GatherScatter:
    case OpClass::LibraryCall:
      return node.op == Op::Gather || node.op == Op::CheckIndex ||
             (node.op == Op::Transfer && node.type.rank() == 0);
    case OpClass::Reduction:
    case OpClass::Scan:
    case OpClass::Contraction:
    case OpClass::Composite:
    case OpClass::Call: break;
  }
  return false;
}

/// A view loses a tie with what it shows, since storing it may take a copy.
std::int64_t weight_of(const Node& node) {
  const auto bytes =
      estimated_size(node.type.shape) * static_cast<std::int64_t>(itemsize(node.type.dtype));
  return bytes + (node.is(OpClass::View) ? 1 : 0);
}

/// What can be had with no more stored than is `kept`.
std::vector<bool> find_available(const Graph& graph, std::span<const Holding> holding,
                                 const std::vector<bool>& needed, std::vector<bool>& kept) {
  std::vector<bool> invariant(graph.nodes.size());
  std::vector<bool> available(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const auto all = [&](const std::vector<bool>& flags) {
      return std::ranges::all_of(node.operands, [&](NodeId operand) { return flags[operand]; });
    };
    invariant[id] = id < graph.input_count ? holding[id] == Holding::Invariant : all(invariant);
    const bool must_store = needed[id] && !invariant[id] && !is_cheap(node);
    kept[id] = holding[id] != Holding::Stored || must_store;
    available[id] = kept[id] || invariant[id] || (is_cheap(node) && all(available));
  }
  return available;
}

/// Keeps a lightest set of values that lies between the expensive ones and those still missing.
void keep_least_cut(const Graph& graph, std::vector<bool> missing,
                    const std::vector<bool>& available, std::vector<bool>& kept) {
  const std::vector<bool> needed = missing;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (available[id]) missing[id] = false;
    if (!missing[id] || !is_cheap(graph[id])) continue;
    for (const NodeId operand : graph[id].operands) missing[operand] = true;
  }
  std::vector<CutVertex> vertices;
  std::vector<int> vertex_of(graph.nodes.size(), -1);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!missing[id]) continue;
    CutVertex vertex{.weight = weight_of(graph[id]), .is_sink = needed[id]};
    for (const NodeId operand : graph[id].operands) {
      if (is_cheap(graph[id]) && missing[operand]) vertex.sources.push_back(vertex_of[operand]);
    }
    vertex_of[id] = static_cast<int>(vertices.size());
    vertices.push_back(std::move(vertex));
  }
  const std::vector<bool> cut = find_least_vertex_cut(vertices);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (missing[id] && cut[vertex_of[id]]) kept[id] = true;
  }
}

}  // namespace

std::vector<NodeId> choose_residuals(const Graph& forward, std::span<const NodeId> needed,
                                     std::span<const Holding> holding) {
  std::vector<bool> read(forward.nodes.size());
  for (const NodeId id : needed) read[id] = true;
  std::vector<bool> kept(forward.nodes.size());
  const std::vector<bool> available = find_available(forward, holding, read, kept);
  keep_least_cut(forward, read, available, kept);

  std::vector<NodeId> residuals;
  for (NodeId id = forward.size() - 1; id >= 0; --id) {
    if (!read[id]) continue;
    if (kept[id]) {
      residuals.push_back(id);
    } else {
      for (const NodeId operand : forward[id].operands) read[operand] = true;
    }
  }
  std::ranges::reverse(residuals);
  return residuals;
}

std::int64_t estimated_size(const Shape& shape) {
  // A hint may come from a small first call, and the choice must serve any size.
  constexpr std::int64_t least_symbolic = 1024;
  constexpr double largest = 0x1p34;
  double size = 1;
  for (const Dim extent : shape) {
    size *=
        static_cast<double>(std::max(estimate(extent), extent.is_static() ? 0 : least_symbolic));
    size = std::min(size, largest);
  }
  return static_cast<std::int64_t>(size);
}

}  // namespace tenfold
