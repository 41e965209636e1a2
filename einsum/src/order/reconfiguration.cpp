#include "einsum/src/order/reconfiguration.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>
#include <vector>

#include "einsum/src/order/optimal_order.h"

namespace tenfold::contraction {
namespace {

/// A piece that costs less than this share of an average merge is left alone.
constexpr double negligible = 1e-2;
/// A round that saves less than this share is the last.
constexpr double least_gain = 1e-3;

class Reconfiguration {
 public:
  Reconfiguration(MutableTree& tree, int width, Dice& dice, Effort& effort)
      : tree_(tree), width_(width), dice_(dice), effort_(effort), holders_(tree.label_count()) {}

  void improve(Node top, double least_cost) {
    const double cost = cut_piece(top);
    effort_.spend(std::ssize(inputs_) * width_);
    if (inputs_.size() < 3 || cost < least_cost) return;
    list_edges(top);
    effort_.spend(SubsetSearch::work(inputs_.size(), edges_.size()));
    const auto count = static_cast<int>(inputs_.size());
    // The margin keeps rounding from passing for a gain.
    if (search_.solve(edges_, count, tree_.objective()) < cost * (1 - 1e-9)) rebuild();
    for (const Label label : labels_) holders_[label] = 0;
  }

 private:
  /// Grows the piece mostly towards the costliest merges, and gives its cost.
  double cut_piece(Node top) {
    merges_.clear();
    inputs_ = {top};
    double cost = 0;
    while (std::ssize(inputs_) < width_) {
      Node* chosen = nullptr;
      double highest = 0;
      for (Node& input : inputs_) {
        if (tree_.is_operand(input)) continue;
        const double chance = dice_.fraction();
        const double rating = tree_[input].cost * chance * chance;
        if (chosen != nullptr && rating <= highest) continue;
        chosen = &input;
        highest = rating;
      }
      if (chosen == nullptr) break;
      const MutableTree::Vertex& merge = tree_[*chosen];
      cost += merge.cost;
      merges_.push_back(std::exchange(*chosen, merge.parts.left));
      inputs_.push_back(merge.parts.right);
    }
    return cost;
  }

  void list_edges(Node top) {
    labels_.clear();
    Subset bit = 1;
    for (const Node input : inputs_) {
      for (const Label label : tree_[input].labels) {
        if (holders_[label] == 0) labels_.push_back(label);
        holders_[label] |= bit;
      }
      bit <<= 1U;
    }
    for (const Label label : tree_[top].labels) holders_[label] |= bit;
    // Labels with the same holders act as one.
    edges_.clear();
    for (const Label label : labels_) {
      const auto same = std::ranges::find(edges_, holders_[label], &Edge::holders);
      Edge& edge = same != edges_.end() ? *same : edges_.emplace_back(Edge{holders_[label], 1});
      edge.extent *= tree_.extent(label);
    }
  }

  /// The piece's merges are used again, from the top down.
  void rebuild() {
    std::vector<Subset> subsets = {(Subset{1} << inputs_.size()) - 1};
    const auto node_of = [&](Subset subset) {
      if (std::has_single_bit(subset)) return inputs_[std::countr_zero(subset)];
      subsets.push_back(subset);
      return merges_[subsets.size() - 1];
    };
    for (std::size_t i = 0; i < merges_.size(); ++i) {
      const Subset subset = subsets[i];
      const Subset part = search_.part(subset);
      MutableTree::Vertex& merge = tree_[merges_[i]];
      merge.parts = {node_of(part), node_of(subset ^ part)};
      merge.labels.clear();
      for (const Label label : labels_) {
        const Subset holders = holders_[label];
        if ((holders & subset) != 0 && (holders & ~subset) != 0) merge.labels.push_back(label);
      }
    }
    for (std::size_t i = merges_.size(); i-- > 0;) tree_.measure(merges_[i]);
  }

  MutableTree& tree_;
  int width_;
  Dice& dice_;
  Effort& effort_;
  std::vector<Node> merges_;
  std::vector<Node> inputs_;
  Labels labels_;
  /// For each label. It is 0 but for those of the piece.
  std::vector<Subset> holders_;
  std::vector<Edge> edges_;
  SubsetSearch search_;
};

}  // namespace

void reconfigure(MutableTree& tree, int width, Dice& dice, Effort& effort) {
  Reconfiguration pieces(tree, width, dice, effort);
  for (double cost = tree.cost(); !effort.is_over();) {
    // A cheap merge may be the top of a piece that holds costly ones.
    std::vector<std::pair<double, Node>> tops;
    for (Node node = tree.operand_count(); node <= tree.root(); ++node) {
      const auto [left, right] = tree[node].parts;
      tops.emplace_back(tree[node].cost + tree[left].cost + tree[right].cost, node);
    }
    std::ranges::sort(tops, std::greater<>());
    for (const auto& top : tops) {
      if (effort.is_over()) return;
      pieces.improve(top.second, negligible * cost / tree.operand_count());
    }
    const double before = std::exchange(cost, tree.cost());
    if (cost > before * (1 - least_gain)) return;
  }
}

}  // namespace tenfold::contraction
