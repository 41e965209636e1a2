#pragma once

#include "graph/src/ir/graph.h"

// Each pass keeps the graph's inputs, the types of its outputs and every bit of its results, in
// time linear in its size. Those that rewrite nodes leave the old ones for `remove_dead_code`.

namespace tenfold {

/// Runs the passes below, and checks the result. The graph must not capture traced values.
Graph optimise(const Graph& graph);

/// Replaces each composite by its decomposition.
Graph expand_composites(const Graph& graph);

/// Computes small values that depend on constants alone. A `full` becomes a broadcast scalar, and
/// an empty result becomes a constant.
Graph fold_constants(const Graph& graph);

/// Applies identities that hold for every value, NaN, infinities and signed zeros included.
Graph simplify(const Graph& graph);

/// Drops views that do nothing, joins chains of them, and moves transposes after elementwise ops
/// and reductions, where they may cancel or become the strides of a contraction's operand.
/// Broadcasts move after elementwise ops too.
Graph move_views(const Graph& graph);

/// Computes equal nodes once. Constants are equal if their bits are.
Graph merge_common_subexpressions(const Graph& graph);

/// Drops the nodes that no output depends on, unless they can fail.
Graph remove_dead_code(const Graph& graph);

}  // namespace tenfold
