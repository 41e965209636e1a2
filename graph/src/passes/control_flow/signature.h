#pragma once

#include <cstddef>
#include <vector>

#include "graph/src/calls/control_flow_calls.h"

namespace tenfold {

/// Null unless the node is a cond, a while loop or a scan.
const GraphCall* control_flow_of(const Node& node);

bool has_control_flow(const Graph& graph);

/// What the three kinds of control flow have in common. All the graphs of a call take the same
/// inputs: invariants, carries, and slices of sequences. A cond has invariants alone.
struct BodySignature {
  /// The operand that is the first input; a cond's predicate comes before it.
  int first_operand = 0;
  int invariants = 0;
  int carries = 0;
  /// The graphs from this one on give the results; a while loop's condition comes before it.
  std::size_t first_body = 0;

  int first_sequence() const { return invariants + carries; }
  bool is_carry(int input) const { return input >= invariants && input < first_sequence(); }
};

BodySignature signature_of(const GraphCall& call);

/// The same kind of call on graphs that may have other inputs and outputs.
CallRef with_signature(const GraphCall& call, std::vector<Graph> graphs, int invariants,
                       int carries);

}  // namespace tenfold
