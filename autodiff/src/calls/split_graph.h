#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "autodiff/src/modes/reverse.h"
#include "graph/src/ir/footprint.h"

namespace tenfold {

struct SplitOptions {
  /// For a scan's body, whose carries cannot be had again unless they are stored.
  int invariants = 0;
  int carries = 0;
  /// Whether the backward pass is given nothing but inputs.
  bool recompute = false;
  /// For a branch within a scan's body, as `CondCall::invariant_inputs`.
  std::vector<bool> invariant_inputs = {};
  /// Whether the backward graph must find every symbol among the extents of its own inputs.
  bool passes_sizes = false;
};

struct BackwardGraph {
  /// It takes the residuals and then the cotangents, and gives those of the `reached` inputs.
  Graph graph;
  Mask reached;
};

/// Reverse mode on a graph, as a forward graph and backward graphs with residuals between them.
/// The graph is differentiated once, so custom rules are asked once for their forward part.
class SplitGraph {
 public:
  /// `op` is a string literal.
  SplitGraph(std::string_view op, const Graph& graph, const Mask& wanted,
             const SplitOptions& options = {});

  /// It gives the original's outputs, and then the residuals that must be stored.
  const Graph& forward() const { return forward_; }
  /// Which of the original's outputs have a derivative.
  const Mask& active() const { return active_; }
  /// Where each residual is among the inputs and then the outputs of `forward`, ascending.
  const std::vector<int>& places() const { return places_; }

  /// For cotangents of the outputs that are `given`, all of which are active.
  BackwardGraph backward(const Mask& given) const;

  /// The pullback's tape is taken to be as large as the graph that it was made with.
  friend std::size_t held_bytes(const SplitGraph& split) {
    return 2 * held_bytes(split.traced_) + held_bytes(split.forward_);
  }

 private:
  /// A backward graph that takes cotangents alone, and captures values of `traced_`.
  BackwardGraph trace_pullback(const Mask& given) const;
  /// What the backward pass requires of the symbols, the forward pass then requires too.
  std::vector<NodeId> find_residuals(const SplitOptions& options);
  /// Adds a residual of the type bool[n, 0] for each symbol n that no other shows.
  void add_size_carriers();
  void place_residuals(const Graph& graph, const SplitOptions& options);

  std::string_view op_;
  /// All that the pullback may read, and the number of the trace that it came from.
  Graph traced_;
  std::uint64_t trace_ = 0;
  PullbackFunction pullback_;
  Mask active_;
  Graph forward_;
  /// Nodes of `traced_`, in the order of `places_`.
  std::vector<NodeId> residuals_;
  std::vector<int> places_;
  /// The ReadSize nodes of `traced_`, if the backward pass must read those sizes again.
  std::vector<NodeId> repeated_reads_;
};

}  // namespace tenfold
