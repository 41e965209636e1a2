#pragma once

#include <vector>

#include "graph/src/calls/graph_call.h"

namespace tenfold {

/// A graph from the operands of `call` to its results, which calls `graphs` in place of the call's
/// own and does outside them all that it can. A carry that never changes becomes an invariant,
/// invariant work goes before the loop, and a result that merely repeats an operand, an invariant
/// or another result is not computed. Results that are not `used` may be anything.
Graph extract_from_call(const GraphCall& call, const std::vector<TensorType>& operand_types,
                        const std::vector<Graph>& graphs, const std::vector<bool>& used,
                        bool moves_work);

}  // namespace tenfold
