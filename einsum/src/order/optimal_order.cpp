#include "einsum/src/order/optimal_order.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>

#include "runtime/src/core/fail.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold::contraction {
namespace {

std::vector<Edge> edges_of(const Hypergraph& graph) {
  std::vector<Edge> edges;
  edges.reserve(graph.extents.size());
  for (const double extent : graph.extents) edges.push_back({.extent = std::max(extent, 1.0)});
  Subset bit = 1;
  for (const Labels& term : graph.terms) {
    for (const Label label : term) edges[label].holders |= bit;
    bit <<= 1U;
  }
  for (const Label label : graph.output) edges[label].holders |= bit;
  return edges;
}

std::vector<Merge> trace_back(const SubsetSearch& search, int operand_count) {
  std::vector<Subset> top_down = {(Subset{1} << operand_count) - 1};
  for (std::size_t i = 0; i < top_down.size(); ++i) {
    const Subset subset = top_down[i];
    if (std::has_single_bit(subset)) continue;
    top_down.push_back(subset ^ search.part(subset));
    top_down.push_back(search.part(subset));
  }
  std::map<Subset, Node> nodes;
  std::vector<Merge> order;
  for (; !top_down.empty(); top_down.pop_back()) {
    const Subset subset = top_down.back();
    if (std::has_single_bit(subset)) {
      nodes[subset] = std::countr_zero(subset);
    } else {
      nodes[subset] = operand_count + static_cast<Node>(order.size());
      order.push_back({nodes[search.part(subset)], nodes[subset ^ search.part(subset)]});
    }
  }
  return order;
}

}  // namespace

std::int64_t SubsetSearch::work(std::size_t operand_count, std::size_t edge_count) {
  const auto splits = static_cast<std::int64_t>(std::pow(3, operand_count)) / 2;
  return splits + static_cast<std::int64_t>(edge_count << operand_count) / 2;
}

double SubsetSearch::solve(std::span<const Edge> edges, int operand_count,
                           EinsumObjective objective, double size_limit) {
  entries_.assign(std::size_t{1} << operand_count, {});
  for (Subset subset = 1; subset < entries_.size(); ++subset) {
    if (subset % 64 == 0) check_interrupt();
    Entry entry;
    for (const auto [holders, extent] : edges) {
      const bool is_inside = (holders & ~subset) == 0;
      entry.inside_count += is_inside ? 1 : 0;
      entry.inside *= is_inside ? extent : 1;
      entry.size *= !is_inside && (holders & subset) != 0 ? extent : 1;
    }
    entry.inside = saturate(entry.inside);
    entries_[subset] = entry;
    if (std::has_single_bit(subset)) continue;
    split(subset, objective);
    if (entry.size > size_limit) entries_[subset].cost = std::numeric_limits<double>::infinity();
  }
  return entries_.back().cost;
}

double SubsetSearch::least_size_limit() const {
  std::vector<double> peaks(entries_.size());
  for (Subset subset = 1; subset < entries_.size(); ++subset) {
    if (subset % 64 == 0) check_interrupt();
    if (std::has_single_bit(subset)) continue;
    double below = std::numeric_limits<double>::infinity();
    const Subset others = subset ^ std::bit_floor(subset);
    for (Subset part = others; part != 0; part = (part - 1) & others) {
      below = std::min(below, std::max(peaks[part], peaks[subset ^ part]));
    }
    peaks[subset] = std::max(below, entries_[subset].size);
  }
  return peaks.back();
}

void SubsetSearch::split(Subset subset, EinsumObjective objective) {
  Entry& whole = entries_[subset];
  whole.cost = std::numeric_limits<double>::infinity();
  // Leaving the last operand out of `part` visits each split once, and left to right first.
  const Subset others = subset ^ std::bit_floor(subset);
  for (Subset part = others; part != 0; part = (part - 1) & others) {
    const Entry& a = entries_[part];
    const Entry& b = entries_[subset ^ part];
    const double before = a.cost + b.cost;
    if (before + std::min(whole.size, greatest_merge_cost) >= whole.cost) continue;
    // This merge sums the labels that are inside the whole, but inside neither part.
    const bool sums = whole.inside_count > a.inside_count + b.inside_count;
    const double summed = std::max(whole.inside / a.inside / b.inside, 1.0);
    const double flops = sums ? 2 * whole.size * summed : whole.size;
    const double cost = before + cost_of(objective, {flops, a.size, b.size, whole.size});
    if (cost >= whole.cost) continue;
    whole.cost = cost;
    whole.part = part;
  }
}

std::vector<Merge> optimal_order(const Hypergraph& graph, EinsumObjective objective) {
  ensure(graph.terms.size() <= most_operands_for_optimal_order, "an exact search is small");
  const auto count = static_cast<int>(graph.terms.size());
  SubsetSearch search;
  const std::vector<Edge> edges = edges_of(graph);
  search.solve(edges, count, objective);
  if (objective == EinsumObjective::Memory) {
    search.solve(edges, count, EinsumObjective::Flops, search.least_size_limit());
  }
  return trace_back(search, count);
}

}  // namespace tenfold::contraction
