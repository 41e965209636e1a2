#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "einsum/src/order/contraction_tree.h"
#include "einsum/src/order/objective.h"

namespace tenfold::contraction {

/// The search takes time in proportion to 3 to the power of the number of operands.
inline constexpr std::size_t most_operands_for_optimal_order = 16;

/// A bit for each operand, and one above them for the result.
using Subset = std::uint32_t;

/// A label, which at least two of the operands and the result have.
struct Edge {
  Subset holders = 0;
  double extent = 1;
};

/// The cheapest way to contract each subset of a few operands, outer products included.
class SubsetSearch {
 public:
  /// About what `solve` costs, in the units of Effort.
  static std::int64_t work(std::size_t operand_count, std::size_t edge_count);

  /// Gives the cost of the whole, with no merge's result larger than `size_limit`.
  double solve(std::span<const Edge> edges, int operand_count, EinsumObjective objective,
               double size_limit = std::numeric_limits<double>::infinity());

  /// The least limit that the problem last solved can keep.
  double least_size_limit() const;

  /// What is merged with the rest of `subset`, which has several operands.
  Subset part(Subset subset) const { return entries_[subset].part; }

 private:
  struct Entry {
    double cost = 0;
    double size = 1;
    /// The product of the extents of the labels that nothing outside the subset has.
    double inside = 1;
    int inside_count = 0;
    Subset part = 0;
  };

  void split(Subset subset, EinsumObjective objective);

  std::vector<Entry> entries_;
};

/// The best order of all. Every label must be in two terms or in the output.
std::vector<Merge> optimal_order(const Hypergraph& graph, EinsumObjective objective);

}  // namespace tenfold::contraction
