#pragma once

#include "graph/src/ir/graph.h"

// Each pass keeps the graph's inputs, the types of its outputs and every bit of its results, in
// time linear in its size. Those that rewrite nodes leave the old ones for `remove_dead_code`.

namespace tenfold {

/// Runs the passes below, and checks the result. The graph must not capture traced values.
/// The only calls left are control flow, whose graphs are optimised too, and extension ops.
Graph optimise(const Graph& graph);

/// Where the constraints give a symbol in terms of others, as in n == 3 or n == a*b + 1, puts that
/// in its place and drops the constraint. This pass alone changes the types of inputs and outputs,
/// so a caller binds the symbols by the original graph, and checks its constraints. Afterwards each
/// extent of an elementwise op's operand is a static 1 or the very expression that the result has;
/// where two differ and are equal, a broadcast that repeats nothing stands between them.
Graph unify_sizes(Graph graph);

/// Replaces each call that means just what its one graph does by that graph, and drops
/// `stop_gradient`. The operands of a recomputation go through barriers.
Graph inline_calls(const Graph& graph);

/// No pass that merges nodes may follow this one.
Graph remove_barriers(const Graph& graph);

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

/// Computes equal nodes once. Constants are equal if their bits are, and barriers never are.
Graph merge_common_subexpressions(const Graph& graph);

/// Drops the nodes that no output depends on, unless they can fail. Calls stay as they are, so the
/// result can still be differentiated.
Graph remove_dead_code(const Graph& graph);

// The passes above leave the graphs of control flow alone. Those below go through them at every
// depth, and what several nodes share stays shared.

using Pass = Graph (*)(const Graph& graph);

/// Applies `pass` to the graph, and then to the graphs of the control flow that is left in it.
Graph at_every_depth(const Graph& graph, Pass pass);

/// Inlines calls and expands composites, which is the only step of `optimise` that traces.
Graph expand_to_primitives(const Graph& graph);

/// Drops dead code, and the results, carries, sequences and invariants that only dead code needs.
Graph prune_control_flow(const Graph& graph);

/// Applies `tidy` to every graph. Puts constants into the graphs that read them, takes invariant
/// work out of loops, and replaces control flow that has only one way to go.
Graph simplify_control_flow(const Graph& graph, Pass tidy);

}  // namespace tenfold
