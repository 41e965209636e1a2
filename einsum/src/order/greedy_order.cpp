#include "einsum/src/order/greedy_order.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <queue>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "runtime/src/threads/interrupts.h"

namespace tenfold::contraction {
namespace {

/// Rates a merge from the sizes of its result and its two parts. Lower is better.
using Score = std::function<double(double result, double left, double right)>;
using PlainScore = double (*)(double result, double left, double right);

/// No one score suits chains, lattices and trees alike.
constexpr std::array<PlainScore, 6> scores = {
    [](double result, double left, double right) { return result - left - right; },
    [](double result, double left, double right) { return result / (1 + left + right); },
    [](double result, double /*left*/, double /*right*/) { return result; },
    [](double result, double left, double right) { return result - 4 * (left + right); },
    [](double result, double left, double right) { return result - (left + right) / 4; },
    [](double result, double left, double right) { return result / (1 + left) / (1 + right); },
};

/// A contraction does about this many flops in the time that one search spends on an operand.
constexpr double flops_to_plan_an_operand = 1e4;

/// Costs stop here, and more searching would not bring one within reach.
constexpr double hopeless = std::numeric_limits<double>::max();

// These two keep the work linear when thousands of operands share a label, or when one node has
// thousands of neighbours. A pair that is passed over is rated again when either side changes.
constexpr int most_neighbours_for_a_label = 32;
constexpr std::size_t most_candidates_for_a_node = 8;

class GreedySearch {
 public:
  GreedySearch(const Hypergraph& graph, Score score)
      : tree_(graph),
        score_(std::move(score)),
        holders_(graph.extents.size()),
        last_holder_(graph.extents.size(), -1),
        last_rated_with_(2 * graph.terms.size(), -1),
        merged_(2 * graph.terms.size()),
        is_output_(graph.extents.size()) {
    for (const Label label : graph.output) is_output_[label] = true;
  }

  std::vector<Merge> run() && {
    for (Node operand = 0; operand < tree_.operand_count(); ++operand) introduce(operand);
    while (!candidates_.empty()) {
      const auto [score, left, right] = candidates_.top();
      candidates_.pop();
      if (merged_[left] || merged_[right]) continue;
      retire(left);
      retire(right);
      introduce(tree_.merge(left, right));
    }
    multiply_components();
    return tree_.merges();
  }

 private:
  template <class T>
  using MinimumHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;
  using Candidate = std::tuple<double, Node, Node>;

  /// Rates the merges of a new root with its neighbours.
  void introduce(Node node) {
    check_interrupt();
    for (const Label label : tree_.labels(node)) last_holder_[label] = node;
    rated_.clear();
    for (const Label label : tree_.labels(node)) {
      // Sharing a label that is never summed is no reason to merge.
      if (is_output_[label]) continue;
      int seen = 0;
      for (const Node neighbour : holders_[label]) {
        if (++seen > most_neighbours_for_a_label) break;
        if (std::exchange(last_rated_with_[neighbour], node) == node) continue;
        rated_.emplace_back(rate(neighbour, node), neighbour, node);
      }
      holders_[label].insert(node);
    }
    const std::size_t kept = std::min(rated_.size(), most_candidates_for_a_node);
    std::nth_element(rated_.begin(), rated_.begin() + static_cast<std::ptrdiff_t>(kept),
                     rated_.end());
    for (std::size_t i = 0; i < kept; ++i) candidates_.push(rated_[i]);
  }

  double rate(Node neighbour, Node newest) const {
    double gained = 1;
    double summed = 1;
    for (const Label label : tree_.labels(neighbour)) {
      if (last_holder_[label] != newest) {
        gained = saturate(gained * tree_.extent(label));
      } else if (tree_.ends_when_shared(label)) {
        summed = saturate(summed * tree_.extent(label));
      }
    }
    const double result = saturate(tree_.size(newest) / std::max(summed, 1.0) * gained);
    return score_(result, tree_.size(neighbour), tree_.size(newest));
  }

  void retire(Node node) {
    merged_[node] = true;
    for (const Label label : tree_.labels(node)) holders_[label].erase(node);
  }

  /// The roots that are left share no label that is summed, so the smallest go first.
  void multiply_components() {
    MinimumHeap<std::pair<double, Node>> roots;
    for (Node node = 0; node < tree_.node_count(); ++node) {
      if (!merged_[node]) roots.emplace(tree_.size(node), node);
    }
    while (roots.size() > 1) {
      const Node left = roots.top().second;
      roots.pop();
      const Node product = tree_.merge(left, roots.top().second);
      roots.pop();
      roots.emplace(tree_.size(product), product);
    }
  }

  ContractionTree tree_;
  Score score_;
  /// For each label, the roots that have it, newest first, and the newest node that does.
  std::vector<std::set<Node, std::greater<>>> holders_;
  std::vector<Node> last_holder_;
  std::vector<Node> last_rated_with_;
  std::vector<bool> merged_;
  std::vector<bool> is_output_;
  std::vector<Candidate> rated_;
  MinimumHeap<Candidate> candidates_;
};

/// With the result's labels at their true extents, operands that lack a batch label look cheap to
/// merge with each other, though the batch multiplies what they make in the end.
Hypergraph without_output_extents(Hypergraph graph) {
  for (const Label label : graph.output) graph.extents[label] = 1;
  return graph;
}

std::vector<Merge> left_to_right(Node operand_count) {
  std::vector<Merge> order;
  for (Node next = 1; next < operand_count; ++next) {
    order.push_back({next == 1 ? 0 : operand_count + next - 2, next});
  }
  return order;
}

double flops_of(const Hypergraph& graph, const std::vector<Merge>& order) {
  ContractionTree tree(graph);
  for (const auto [left, right] : order) {
    tree.merge(left, right);
    if (tree.total_flops() == hopeless) break;
  }
  return tree.total_flops();
}

}  // namespace

std::vector<Merge> greedy_order(const Hypergraph& graph) {
  std::vector<Merge> best = GreedySearch(graph, scores[0]).run();
  double best_flops = flops_of(graph, best);
  const auto consider = [&](std::vector<Merge> order) {
    const double flops = flops_of(graph, order);
    if (flops >= best_flops) return;
    best = std::move(order);
    best_flops = flops;
  };
  const auto search = [&](const Hypergraph& rated, PlainScore score) {
    const double flops_to_plan = flops_to_plan_an_operand * static_cast<double>(graph.terms.size());
    if (best_flops > flops_to_plan && best_flops < hopeless) {
      consider(GreedySearch(rated, score).run());
    }
  };
  // People often write operands in a good order.
  consider(left_to_right(static_cast<Node>(graph.terms.size())));
  for (const PlainScore score : std::span(scores).subspan(1)) search(graph, score);
  if (!graph.output.empty()) {
    const Hypergraph unbatched = without_output_extents(graph);
    for (const PlainScore score : scores) search(unbatched, score);
  }
  return best;
}

std::vector<Merge> random_greedy_order(const Hypergraph& graph, Dice& dice) {
  const double weight = dice.between(0.1, 4);
  const double temperature = dice.between(0.001, 1);
  const auto score = [&](double result, double left, double right) {
    const double growth = result - saturate(weight * (left + right));
    // Gumbel's noise makes the least score a draw from Boltzmann's distribution.
    return std::copysign(std::log1p(std::abs(growth)), growth) +
           temperature * std::log(-std::log(dice.fraction()));
  };
  const bool ignores_output = !graph.output.empty() && dice.bits() % 2 == 0;
  return GreedySearch(ignores_output ? without_output_extents(graph) : graph, score).run();
}

}  // namespace tenfold::contraction
