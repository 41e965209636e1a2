#include "einsum/src/order/simplify.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

namespace tenfold::contraction {
namespace {

/// This keeps the work linear when thousands of operands share a label.
constexpr int most_candidates = 32;

class Simplifier {
 public:
  Simplifier(ContractionTree& tree, std::size_t label_count) : tree_(tree), holders_(label_count) {
    for (Node operand = 0; operand < tree.operand_count(); ++operand) add(operand);
  }

  std::vector<Node> run() && {
    while (!pending_.empty()) {
      const Node node = pending_.extract(pending_.begin()).value().second;
      const std::optional<Node> host = host_for(node);
      if (!host) continue;
      remove(node);
      remove(*host);
      add(tree_.merge(*host, node));
    }
    std::vector<Node> roots;
    roots.reserve(roots_.size());
    for (const Ranked& root : roots_) roots.push_back(root.second);
    std::ranges::sort(roots);
    return roots;
  }

 private:
  using Ranked = std::pair<double, Node>;
  using BySize = std::set<Ranked>;

  std::optional<Node> host_for(Node node) const {
    const Labels& labels = tree_.labels(node);
    const BySize* fewest = &roots_;
    for (const Label label : labels) {
      if (holders_[label].size() < fewest->size()) fewest = &holders_[label];
    }
    int seen = 0;
    for (const auto& [size, other] : *fewest) {
      if (++seen > most_candidates) break;
      if (other != node && std::ranges::includes(tree_.labels(other), labels)) return other;
    }
    return std::nullopt;
  }

  void add(Node node) {
    const Ranked ranked = {tree_.size(node), node};
    roots_.insert(ranked);
    pending_.insert(ranked);
    for (const Label label : tree_.labels(node)) holders_[label].insert(ranked);
  }

  void remove(Node node) {
    const Ranked ranked = {tree_.size(node), node};
    roots_.erase(ranked);
    pending_.erase(ranked);
    for (const Label label : tree_.labels(node)) holders_[label].erase(ranked);
  }

  ContractionTree& tree_;
  BySize roots_;
  BySize pending_;
  /// The roots that have each label.
  std::vector<BySize> holders_;
};

}  // namespace

std::vector<Node> simplify(ContractionTree& tree, std::size_t label_count) {
  return Simplifier(tree, label_count).run();
}

}  // namespace tenfold::contraction
