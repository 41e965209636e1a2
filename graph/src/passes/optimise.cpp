#include "graph/src/ir/check.h"
#include "graph/src/passes/passes.h"

namespace tenfold {

Graph optimise(const Graph& graph) {
  Graph result = expand_composites(remove_dead_code(graph));
  // Merging exposes identities, and simplifying exposes equal nodes, so there are two rounds.
  for (int round = 0; round < 2; ++round) {
    result = fold_constants(result);
    result = simplify(result);
    result = move_views(result);
    result = merge_common_subexpressions(result);
    result = remove_dead_code(result);
  }
  check(result);
  return result;
}

}  // namespace tenfold
