#include "einsum/src/order/annealing.h"

#include <cmath>
#include <utility>
#include <vector>

namespace tenfold::contraction {
namespace {

/// The work of a move, beside that for its labels.
constexpr std::int64_t work_of_a_move = 16;

/// Turns (stays, leaves), enters into (stays, enters), leaves. Only the inner merge's labels
/// change.
class Rotations {
 public:
  using Vertex = MutableTree::Vertex;

  Rotations(MutableTree& tree, Dice& dice, Effort& effort)
      : tree_(tree), dice_(dice), effort_(effort), marks_(tree.label_count()) {}

  void propose(Node node, double beta) {
    Vertex& outer = tree_[node];
    const std::uint64_t bits = dice_.bits();
    const bool takes_left = tree_.is_operand(outer.parts.right) ||
                            (!tree_.is_operand(outer.parts.left) && (bits & 1U) != 0);
    const Node inner_node = takes_left ? outer.parts.left : outer.parts.right;
    if (tree_.is_operand(inner_node)) return effort_.spend(1);
    Vertex& inner = tree_[inner_node];
    Node& enters = takes_left ? outer.parts.right : outer.parts.left;
    Node& leaves = (bits & 2U) != 0 ? inner.parts.left : inner.parts.right;
    const Node stays = (bits & 2U) != 0 ? inner.parts.right : inner.parts.left;

    const auto [below, above] = rotated(outer, tree_[stays], tree_[enters], tree_[leaves]);
    const double inner_cost = cost_of(tree_.objective(), below);
    const double outer_cost = cost_of(tree_.objective(), above);
    const double ratio = (inner_cost + outer_cost) / (inner.cost + outer.cost);
    const double chance = static_cast<double>(bits >> 12) * 0x1p-52;
    if (ratio > 1 && chance >= std::pow(ratio, -beta)) return;

    std::swap(enters, leaves);
    inner.labels.swap(labels_);
    inner.size = below.result;
    inner.flops = below.flops;
    inner.cost = inner_cost;
    outer.flops = above.flops;
    outer.cost = outer_cost;
  }

 private:
  /// The last move in which a label was in each place.
  struct Marks {
    std::int64_t needed = 0;
    std::int64_t leaves = 0;
    std::int64_t seen = 0;
  };

  /// The work of the two merges after the move. It leaves the inner one's labels in `labels_`.
  std::pair<MergeWork, MergeWork> rotated(const Vertex& outer, const Vertex& stays,
                                          const Vertex& enters, const Vertex& leaves) {
    const std::int64_t move = ++moves_;
    for (const Label label : outer.labels) marks_[label].needed = move;
    for (const Label label : leaves.labels) marks_[label].leaves = move;
    labels_.clear();
    double size = 1;
    // Twice the product of the extents that each merge sums, or 1 if it sums none.
    double below = 1;
    double above = 1;
    for (const Labels* const part : {&stays.labels, &enters.labels}) {
      for (const Label label : *part) {
        Marks& marks = marks_[label];
        if (std::exchange(marks.seen, move) == move) continue;
        const double extent = tree_.extent(label);
        if (marks.needed != move && marks.leaves != move) {
          below = std::max(below, 2.0) * extent;
          continue;
        }
        if (marks.needed != move) above = std::max(above, 2.0) * extent;
        size *= extent;
        labels_.push_back(label);
      }
    }
    effort_.spend(work_of_a_move + std::ssize(outer.labels) + std::ssize(stays.labels) +
                  std::ssize(enters.labels) + std::ssize(leaves.labels));
    size = saturate(size);
    return {{saturate(size * below), stays.size, enters.size, size},
            {saturate(outer.size * above), size, leaves.size, outer.size}};
  }

  MutableTree& tree_;
  Dice& dice_;
  Effort& effort_;
  std::vector<Marks> marks_;
  std::int64_t moves_ = 0;
  Labels labels_;
};

}  // namespace

void anneal(MutableTree& tree, const Cooling& cooling, Dice& dice, Effort& effort) {
  Rotations rotations(tree, dice, effort);
  for (std::int64_t sweep = 1; sweep <= cooling.sweeps && !effort.is_over(); ++sweep) {
    const double share = static_cast<double>(sweep) / static_cast<double>(cooling.sweeps);
    const double beta =
        cooling.first_beta * std::pow(cooling.last_beta / cooling.first_beta, share);
    for (Node node = tree.operand_count(); node <= tree.root() && !effort.is_over(); ++node) {
      rotations.propose(node, beta);
    }
  }
}

}  // namespace tenfold::contraction
