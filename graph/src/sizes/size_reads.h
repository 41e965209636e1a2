#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/src/ir/graph.h"
#include "graph/src/tracing/replay.h"

// A ReadSize node defines a symbol, and comes before every node that uses it. No edge says so, and
// no node reads its value. No call in a graph holds one: those of a function are taken out before
// it is bound, and control flow refuses them. So each symbol has one value in a run of its graph.

namespace tenfold {

bool reads_sizes(const Graph& graph);
/// Its ReadSize nodes, ascending.
std::vector<NodeId> size_reads(const Graph& graph);

/// Entry i has the constraints that can be decided once i sizes have been read, and no sooner.
std::vector<std::vector<Constraint>> constraints_by_read(const Graph& graph);

/// Throws UnsupportedError in the name of `op` if this body or branch reads a size.
void refuse_size_reads(std::string_view op, const Graph& graph);

/// A checkpoint or a traced custom function that means the same for these operands, and reads no
/// size: they are computed and read now, under the active interpreter. Any other call is returned.
CallRef with_sizes_read(const CallRef& call, std::span<const Tensor> operands);

/// Applies the nodes of a graph in order, with the size that each read gives here in place of its
/// symbol: an integer if the value is concrete, and else a symbol of the active trace.
class SizeReader {
 public:
  /// `sizes` says what other symbols stand for, and gains those that are read.
  SizeReader(const Graph& graph, Substitution& sizes);

  Tensor apply(const Node& node, const Refs<Tensor>& operands, const NodeRule& rule);
  Tensors apply(const CallRef& call, std::span<const Tensor> operands) const;

 private:
  void assume_next_constraints();

  Substitution& sizes_;
  std::vector<std::vector<Constraint>> constraints_;
  std::size_t next_constraints_ = 0;
};

}  // namespace tenfold
