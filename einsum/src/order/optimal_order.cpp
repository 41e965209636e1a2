#include "einsum/src/order/optimal_order.h"

#include <bit>
#include <cstdint>
#include <limits>

#include "runtime/src/core/fail.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold::contraction {
namespace {

/// A bit for each operand, and one above them for the result.
using Subset = std::uint32_t;

struct Edge {
  Subset holders = 0;
  double extent = 1;
};

std::vector<Edge> edges_of(const Hypergraph& graph) {
  std::vector<Edge> edges;
  edges.reserve(graph.extents.size());
  for (const double extent : graph.extents) edges.push_back({.extent = extent});
  Subset bit = 1;
  for (const Labels& term : graph.terms) {
    for (const Label label : term) edges[label].holders |= bit;
    bit <<= 1U;
  }
  for (const Label label : graph.output) edges[label].holders |= bit;
  return edges;
}

/// The cheapest way to contract a subset: merge `part` with the rest of it.
struct Split {
  double flops = 0;
  Subset part = 0;
};

/// `size` is that of the merge's result, and `inner` has the edges that nothing outside it holds.
double merge_flops(Subset part, Subset rest, double size, const std::vector<Edge>& inner) {
  bool sums = false;
  for (const Edge& edge : inner) {
    if ((edge.holders & part) != 0 && (edge.holders & rest) != 0) {
      size = saturate(size * edge.extent);
      sums = true;
    }
  }
  return sums ? 2 * size : size;
}

Split best_split(Subset subset, const std::vector<Edge>& edges, const std::vector<Split>& best) {
  double size = 1;
  std::vector<Edge> inner;
  for (const Edge& edge : edges) {
    if ((edge.holders & ~subset) == 0) {
      inner.push_back(edge);
    } else if ((edge.holders & subset) != 0) {
      size = saturate(size * edge.extent);
    }
  }
  Split split = {.flops = std::numeric_limits<double>::infinity()};
  // Leaving the last operand out of `part` visits each split once, and left to right first.
  const Subset others = subset ^ std::bit_floor(subset);
  for (Subset part = others; part != 0; part = (part - 1) & others) {
    const Subset rest = subset ^ part;
    const double before = saturate(best[part].flops + best[rest].flops);
    if (before >= split.flops) continue;
    const double flops = saturate(before + merge_flops(part, rest, size, inner));
    if (flops < split.flops) split = {flops, part};
  }
  return split;
}

std::vector<Merge> trace_back(const std::vector<Split>& best, int operand_count) {
  std::vector<Subset> top_down = {static_cast<Subset>(best.size() - 1)};
  for (std::size_t i = 0; i < top_down.size(); ++i) {
    const Subset subset = top_down[i];
    if (std::has_single_bit(subset)) continue;
    top_down.push_back(subset ^ best[subset].part);
    top_down.push_back(best[subset].part);
  }
  std::vector<Node> nodes(best.size());
  std::vector<Merge> order;
  for (; !top_down.empty(); top_down.pop_back()) {
    const Subset subset = top_down.back();
    if (std::has_single_bit(subset)) {
      nodes[subset] = std::countr_zero(subset);
    } else {
      nodes[subset] = operand_count + static_cast<Node>(order.size());
      order.push_back({nodes[best[subset].part], nodes[subset ^ best[subset].part]});
    }
  }
  return order;
}

}  // namespace

std::vector<Merge> optimal_order(const Hypergraph& graph) {
  ensure(graph.terms.size() <= most_operands_for_optimal_order, "an exact search is small");
  const std::vector<Edge> edges = edges_of(graph);
  std::vector<Split> best(std::size_t{1} << graph.terms.size());
  for (Subset subset = 1; subset < best.size(); ++subset) {
    if (subset % 64 == 0) check_interrupt();
    if (!std::has_single_bit(subset)) best[subset] = best_split(subset, edges, best);
  }
  return trace_back(best, static_cast<int>(graph.terms.size()));
}

}  // namespace tenfold::contraction
