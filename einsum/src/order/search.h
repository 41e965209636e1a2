#pragma once

#include <optional>

#include "einsum/src/order/slicing.h"
#include "tenfold/einsum.h"

namespace tenfold::contraction {

/// The best order that the options allow it to find. Every label must be in two terms or in the
/// output. Unless there is a time limit, the result does not depend on the number of threads.
/// It is sliced to keep the limit, if it can be.
SlicedTree search_order(const Hypergraph& graph, const EinsumSearch& options,
                        const std::optional<MemoryLimit>& limit);

}  // namespace tenfold::contraction
