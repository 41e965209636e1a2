#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "einsum/src/order/contraction_tree.h"
#include "einsum/src/order/objective.h"

namespace tenfold::contraction {

/// A whole order of contraction that local moves can rearrange. The operands and the root keep
/// their numbers, but a merge's may be lower than those of its parts.
class MutableTree {
 public:
  struct Vertex {
    Merge parts;
    /// Those that something outside the vertex has, in any order.
    Labels labels;
    double size = 1;
    double flops = 0;
    /// The objective's, of this merge alone.
    double cost = 0;
  };

  /// Every label must be in two terms or in the output. An extent of 0 counts as 1.
  MutableTree(const Hypergraph& graph, std::span<const Merge> order, EinsumObjective objective);

  int operand_count() const { return operand_count_; }
  Node root() const { return static_cast<Node>(vertices_.size()) - 1; }
  bool is_operand(Node node) const { return node < operand_count_; }
  EinsumObjective objective() const { return objective_; }
  std::size_t label_count() const { return extents_.size(); }
  double extent(Label label) const { return extents_[label]; }

  const Vertex& operator[](Node node) const { return vertices_[node]; }
  Vertex& operator[](Node node) { return vertices_[node]; }

  /// Sets the size, flops and cost of a merge from its labels and those of its parts.
  void measure(Node node);

  double cost() const;
  double flops() const;
  double peak_size() const;
  Merit merit() const;

  /// Each subtree is finished before the next is begun, the one that needs more memory first.
  std::vector<Merge> order() const;

 private:
  int operand_count_;
  EinsumObjective objective_;
  std::vector<double> extents_;
  std::vector<Vertex> vertices_;
  /// False between calls.
  std::vector<bool> is_marked_;
};

}  // namespace tenfold::contraction
