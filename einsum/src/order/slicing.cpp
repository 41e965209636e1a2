#include "einsum/src/order/slicing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

namespace tenfold::contraction {
namespace {

/// This many labels that look best are costed exactly.
constexpr std::size_t most_candidates = 12;
/// Of labels that add no cost, this prefers that which saves the most.
constexpr double least_price = 1e-4;

class Slicer {
 public:
  Slicer(const Hypergraph& graph, const MemoryLimit& limit, EinsumObjective objective)
      : graph_(graph), limit_(limit), objective_(sliced_objective(objective)) {}

  std::optional<SlicedTree> with_one_more(const SlicedTree& tree) const {
    std::optional<SlicedTree> best;
    double best_price = std::numeric_limits<double>::infinity();
    for (const Label label : candidates(tree)) {
      Labels labels = tree.sliced();
      labels.push_back(label);
      SlicedTree next(graph_, tree.tree().merges(), std::move(labels));
      // Slices of the operands and the result count too, so one label alone may save nothing.
      const double saved = std::max(excess(tree) - excess(next), 0.0);
      const double added = std::log(next.cost(objective_) / tree.cost(objective_));
      const double price = (std::max(added, 0.0) + least_price) / saved;
      if (best && !(price < best_price)) continue;
      best = std::move(next);
      best_price = price;
    }
    return best;
  }

  /// Halving the memory is taken to be worth what slicing one more label usually costs.
  bool is_better(const SlicedTree& tree, const SlicedTree& other) const {
    const auto rating = [&](const SlicedTree& each) {
      return std::log(each.cost(objective_)) + excess(each) / 2;
    };
    return rating(tree) < rating(other);
  }

  /// Labels that were sliced later may have made earlier ones needless.
  SlicedTree without_needless_labels(SlicedTree tree, std::size_t fixed_count) const {
    for (std::size_t i = tree.sliced().size(); i-- > fixed_count;) {
      Labels labels = tree.sliced();
      labels.erase(labels.begin() + static_cast<std::ptrdiff_t>(i));
      SlicedTree fewer(graph_, tree.tree().merges(), std::move(labels));
      if (limit_.is_kept_by(fewer)) tree = std::move(fewer);
    }
    return tree;
  }

 private:
  double excess(const SlicedTree& tree) const {
    return std::log(std::max(tree.memory(limit_.in_reverse_mode) / limit_.elements, 1.0));
  }

  /// A label saves memory in the nodes that have it, and repeats the merges that lack it.
  Labels candidates(const SlicedTree& sliced) const {
    const ContractionTree& tree = sliced.tree();
    std::vector<double> memory(graph_.extents.size());
    std::vector<double> flops(graph_.extents.size());
    const double all_flops = std::max(sliced.total_flops(), 1.0);
    for (Node node = 0; node < tree.node_count(); ++node) {
      const bool is_operand = node < tree.operand_count();
      for (const Label label : is_operand ? graph_.terms[node] : tree.labels(node)) {
        memory[label] = saturate(memory[label] + sliced.held(node));
      }
      if (is_operand) continue;
      const auto [left, right] = tree.merges()[node - tree.operand_count()];
      for (const Label label : tree.labels(left)) flops[label] += sliced.flops(node) / all_flops;
      for (const Label label : tree.labels(right)) {
        if (!std::ranges::binary_search(tree.labels(left), label))
          flops[label] += sliced.flops(node) / all_flops;
      }
    }
    for (const Label label : sliced.sliced()) memory[label] = 0;

    std::vector<std::pair<double, Label>> priced;
    for (Label label = 0; label < std::ssize(memory); ++label) {
      const double extent = graph_.extents[label];
      if (memory[label] == 0 || extent < 2 || sliced.slice_count() * extent > most_slices) continue;
      const double added = std::log1p((extent - 1) * std::max(1 - flops[label], 0.0));
      priced.emplace_back((added + least_price) / (memory[label] * (1 - 1 / extent)), label);
    }
    std::ranges::sort(priced);
    Labels labels(std::min(priced.size(), most_candidates));
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = priced[i].second;
    return labels;
  }

  const Hypergraph& graph_;
  MemoryLimit limit_;
  EinsumObjective objective_;
};

}  // namespace

SlicedTree slice_to_fit(const Hypergraph& graph, SlicedTree tree, const MemoryLimit& limit,
                        EinsumObjective objective, const Rearrange& rearrange) {
  const Slicer slicer(graph, limit, objective);
  const std::size_t fixed_count = tree.sliced().size();
  while (!limit.is_kept_by(tree)) {
    std::optional<SlicedTree> next = slicer.with_one_more(tree);
    if (!next) return tree;
    tree = std::move(*next);
    if (!rearrange) continue;
    SlicedTree other(graph, rearrange(without_labels(graph, tree.sliced()), tree.tree().merges()),
                     tree.sliced());
    if (slicer.is_better(other, tree)) tree = std::move(other);
  }
  return slicer.without_needless_labels(std::move(tree), fixed_count);
}

}  // namespace tenfold::contraction
