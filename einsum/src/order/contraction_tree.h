#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "einsum/src/notation/network.h"

namespace tenfold::contraction {

/// Costs stop at the largest double, so that none is infinite and no product with 0 is NaN.
inline double saturate(double cost) { return std::min(cost, std::numeric_limits<double>::max()); }

/// What the cost of an order depends on.
struct Hypergraph {
  /// The distinct labels of each operand and of the result, ascending.
  std::vector<Labels> terms;
  Labels output;
  /// Of each label.
  std::vector<double> extents;
};

/// A symbolic extent is given its likely size.
Hypergraph hypergraph_of(const Network& network);

/// The operands are the first nodes, and each merge makes the next.
using Node = int;

struct Merge {
  Node left = 0;
  Node right = 0;
};

/// A pairwise order of contraction, built one merge at a time. A node has only the labels that the
/// result or another node needs, so an operand's own labels are summed before it is merged.
class ContractionTree {
 public:
  explicit ContractionTree(const Hypergraph& graph);

  /// Both must be roots, that is, not yet merged.
  Node merge(Node left, Node right);

  /// Follows an order whose operands are `roots`, and gives its last node.
  Node merge_all(std::span<const Node> roots, std::span<const Merge> order);

  /// The problem of merging these roots into one node, with labels numbered afresh.
  Hypergraph subproblem(std::span<const Node> roots) const;

  int operand_count() const { return static_cast<int>(nodes_.size() - merges_.size()); }
  int node_count() const { return static_cast<int>(nodes_.size()); }
  const std::vector<Merge>& merges() const { return merges_; }

  /// Ascending.
  const Labels& labels(Node node) const { return nodes_[node].labels; }
  /// The number of elements.
  double size(Node node) const { return nodes_[node].size; }
  /// The work of making this node from its two parts or, for an operand, of its own sum.
  double flops(Node node) const { return nodes_[node].flops; }
  double total_flops() const { return total_flops_; }

  double extent(Label label) const { return extents_[label]; }
  /// True if a merge of two roots that both have this label sums over it.
  bool ends_when_shared(Label label) const { return holders_[label] == 2; }

 private:
  struct Entry {
    Labels labels;
    double size;
    double flops;
  };

  double size_of(const Labels& labels) const;
  Node add_node(Labels labels, double flops);

  std::vector<double> extents_;
  /// For each label, the roots that have it, and one more if the result does.
  std::vector<int> holders_;
  std::vector<Entry> nodes_;
  std::vector<Merge> merges_;
  double total_flops_ = 0;
};

}  // namespace tenfold::contraction
