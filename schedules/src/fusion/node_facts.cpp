#include "schedules/src/fusion/node_facts.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>
#include <map>
#include <utility>

#include "runtime/src/core/axes.h"
#include "schedules/src/fusion/pieces.h"
#include "schedules/src/fusion/running_totals.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold {
namespace {

/// A fused concat reads all its operands for every element. Along the vectorised axis only its
/// largest piece gets whole-vector loads, unless that axis is short enough to be unrolled. Other
/// concats are faster as copies.
bool is_worth_fusing(const Graph& graph, const Node& concat, bool for_chain) {
  if (for_chain && concat.likely_size() <= 64 && concat.operands.size() <= 32) return true;
  if (concat.likely_size() <= 256) return concat.operands.size() <= 8;
  const Shape& shape = concat.type.shape;
  const int axis = concat.get<AxesAttributes>().axes[0];
  const bool innermost =
      std::all_of(shape.begin() + axis + 1, shape.end(), [](Dim n) { return n == 1; });
  const auto is_at_most = [&](std::size_t count) {
    return shape[axis].is_static() && std::cmp_less_equal(shape[axis].value(), count);
  };
  if (innermost && is_at_most(8)) return true;
  if (concat.operands.size() > 4) return false;
  return !innermost || is_at_most(512 / itemsize(concat.type.dtype)) ||
         std::ranges::any_of(concat.operands, [&](NodeId operand) {
           return graph[operand].likely_size() / 3 >= concat.likely_size() / 4;
         });
}

bool is_fusible(const Graph& graph, const Node& node, bool for_chain) {
  const auto is_empty = [&](NodeId id) { return graph[id].count() == 0; };
  if (!node.is_primitive() || node.count() == 0 || std::ranges::any_of(node.operands, is_empty)) {
    return false;
  }
  if (kind(node.type.dtype) == DTypeKind::Registered) return false;
  switch (class_of(node.op)) {
    case OpClass::Elementwise:
    case OpClass::Reduction:
    case OpClass::View: return true;
    case OpClass::Source: return node.is(Op::Iota) || node.is(Op::Size);
    case OpClass::Assembly: return node.is(Op::Pad) || is_worth_fusing(graph, node, for_chain);
    case OpClass::GatherScatter: return node.is(Op::Gather);
    case OpClass::Scan:
    case OpClass::Contraction:
    case OpClass::LibraryCall:
    case OpClass::Composite:
    case OpClass::Identity:
    case OpClass::Call: break;
  }
  return false;
}

/// For each value in memory that a node would be computed from, the bytes that it reads of it.
using Sources = std::map<NodeId, double>;

void measure(const Graph& graph, NodeId id, const std::vector<int>& readers,
             std::vector<NodeFacts>& facts, std::vector<Sources>& sources) {
  const Node& node = graph[id];
  NodeFacts& own = facts[id];
  own.from_memory = !own.fusible || (node.is(OpClass::View) && facts[node.operands[0]].from_memory);
  if (!own.fusible) return;
  own.follows_reduction = node.is(OpClass::Reduction);
  own.cost = cost_of(
      node.op, node.operands.empty() ? node.type.dtype : graph[node.operands.back()].type.dtype);
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const NodeId operand = node.operands[i];
    if (i > 0 && operand == node.operands[i - 1]) continue;
    const NodeFacts& source = facts[operand];
    own.follows_reduction = own.follows_reduction || source.follows_reduction;
    // Reductions, shared expensive values and broadcast ones get their own decision.
    const bool comes_along = source.fusible && !graph[operand].is(OpClass::Reduction) &&
                             (source.cost <= cheap_cost || readers[operand] == 1);
    if (comes_along && graph[operand].likely_size() > node.likely_size() / 2)
      own.cost += source.cost;
    for (const auto& [from, bytes] :
         comes_along ? sources[operand] : Sources{{operand, bytes_of(graph[operand])}}) {
      double& read = sources[id][from];
      read = std::max(bytes, std::min(read + bytes, bytes_of(graph[from])));
    }
  }
  own.cost = std::min(own.cost, 1 << 20);
  const double share =
      node.is(OpClass::View) ? bytes_of(node) / bytes_of(graph[node.operands[0]]) : 1;
  for (auto& [from, bytes] : sources[id]) own.source_bytes += bytes *= std::min(share, 1.0);
  // A long list would make this quadratic, and is too much to read again in any case.
  if (sources[id].size() > 16) sources[id] = {{id, own.source_bytes}};
}

void find_families(const Graph& graph, std::vector<NodeFacts>& facts) {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> links(facts.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!facts[id].fusible) continue;
    for (const NodeId operand : graph[id].operands) {
      // Sharing a scalar saves two large values nothing.
      if (graph[operand].likely_size() > 1 || graph[id].likely_size() == 1)
        boost::add_edge(id, operand, links);
    }
  }
  std::vector<int> families(facts.size());
  boost::connected_components(links, families.data());
  for (NodeId id = 0; id < graph.size(); ++id) facts[id].family = families[id];
}

}  // namespace

std::vector<NodeFacts> gather_facts(const Graph& graph, const std::vector<bool>& precompiled,
                                    bool for_chain) {
  const std::vector<int> readers = count_readers(graph);
  std::vector<NodeFacts> facts(graph.nodes.size());
  std::vector<Sources> sources(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    facts[id].fusible = !precompiled[id] && is_fusible(graph, graph[id], for_chain);
    measure(graph, id, readers, facts, sources);
  }
  find_families(graph, facts);
  cut_long_runs(graph, facts);
  mark_running_totals(graph, readers, facts);
  return facts;
}

Dim reduced_count(const Graph& graph, const Node& reduction) {
  return element_count(
      extents_of(graph[reduction.operands[0]].type.shape, reduction.get<AxesAttributes>().axes));
}

double bytes_of(const Node& node) {
  return static_cast<double>(node.likely_size()) * static_cast<double>(itemsize(node.type.dtype));
}

}  // namespace tenfold
