#pragma once

#include <span>
#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/core/sizes.h"
#include "runtime/src/primitives/call.h"

// A graph at other sizes than those it was traced for. A graph that is traced inside a HintScope
// has that scope's hints, and the constraints of every graph in it, at any depth.

namespace tenfold {

/// The graph with all of `sizes` put in place of their symbols at once, in its types, attributes,
/// constraints, hints and calls. A constraint that then holds is dropped, and one that cannot is a
/// ShapeError. Inputs and outputs keep their order, but other nodes may get new numbers.
Graph with_sizes(const Graph& graph, const Substitution& sizes);

/// Every symbol that the graph uses, at any depth, in the order in which they first appear.
std::vector<Dim> symbols_of(const Graph& graph);

/// What the symbols of the graph's inputs stand for, given arguments whose own sizes may hold
/// symbols, even of the same names. A symbol that no input tells is left out.
Substitution sizes_for(const Graph& graph, std::span<const Tensor> arguments);
Substitution sizes_for(const Graph& graph, std::span<const TensorType> arguments);

/// `replay` on arguments of any sizes that fit, concrete or symbolic. Constraints that stay open go
/// to the active interpreter; one that fails, or an argument that does not fit, is a ShapeError.
Tensors replay_with_sizes(const Graph& graph, std::span<const Tensor> arguments);

}  // namespace tenfold
