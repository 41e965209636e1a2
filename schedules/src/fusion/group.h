#pragma once

#include <cstdint>
#include <vector>

#include "schedules/src/fusion/index_maps.h"
#include "schedules/src/fusion/node_facts.h"

namespace tenfold {

/// A reduction of up to this many elements can be written out.
inline constexpr std::int64_t longest_unrolled = 8;

/// A node as a group computes it: at one position, given in terms of the group's loops.
struct Instance {
  Access element;
  /// An operand that is not an instance of the same group is loaded from memory. A reduction has
  /// one operand and its `reduced` loops, or, if it is unrolled, an operand for each element.
  std::vector<Access> operands = {};
  LoopSet reduced = 0;
};

/// Nodes that become one kernel. It grows from its first output towards the graph's inputs.
class Group {
 public:
  /// An empty group with a loop for each axis of `root`.
  Group(const Graph& graph, NodeId root);

  /// The group's place in the graph's order: it runs where its first output stands.
  NodeId root() const { return root_.node; }
  const Position& root_position() const { return root_.position; }
  const std::vector<Dim>& extents() const { return extents_; }
  /// Each comes before its operands.
  const std::vector<Instance>& instances() const { return instances_; }
  const std::vector<Access>& outputs() const { return outputs_; }

  /// False once some work depends on none of the loops that the rest has in common.
  bool has_tiles() const { return shared_ != 0; }

  /// True if `count` instances of a node would leave the kernel quick to compile.
  bool has_room(const Node& node, std::size_t count) const;

  /// True if a reduction is so short that its elements are better written out than looped over.
  bool would_unroll(const Access& element, const NodeFacts& operand) const;

  /// True if work that depends on `loops` alone can be done once for each of their values, while
  /// the kernel keeps the order of loops that suits its outputs.
  bool can_hoist(const Node& node, const NodeFacts& facts, LoopSet loops) const;

  /// True if the group reaches each element of the node exactly once at this position, and could
  /// store it without losing its tiles.
  bool can_store(const Access& element, const NodeFacts& facts) const;

  /// Records that work or an output depends on `loops` alone.
  void hoist(LoopSet loops);

  const Instance& add(Access element, bool unrolled);
  void add_output(Access element);

 private:
  bool is_small(const Node& node) const;
  /// For each axis of a reduction, a free loop of the same extent, or -1 if there is none.
  LoopList reusable_loops(const Access& element) const;
  LoopIndex new_loop(Dim extent);

  const Graph* graph_;
  Access root_;
  std::vector<Dim> extents_;
  std::vector<Instance> instances_;
  std::vector<Access> outputs_;
  /// The loops that all outputs and all hoisted work depend on, over which the kernel is tiled.
  LoopSet shared_ = 0;
  bool relies_on_tiles_ = false;
  std::int64_t largest_ = 0;
  int weight_ = 0;
};

}  // namespace tenfold
