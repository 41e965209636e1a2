#pragma once

#include <span>

#include "autodiff/src/mask.h"
#include "graph/src/ir/graph.h"

// Under vmap a branch or a loop's body runs for the whole batch, although some items do not take
// the branch or have left the loop. `active` has a bool for each item, which is false of those.

namespace tenfold {

/// True if values that the graph was not meant for could make it fail or run for ever.
bool can_fail_or_hang(const Graph& graph);

/// True if the derivative of each op gives zero for a zero cotangent, whatever its operands are.
bool keeps_zero_cotangents(const Graph& graph);

/// Each item from one or the other. Either may instead broadcast over the batch.
Tensor select_items(const Tensor& active, const Tensor& if_active, const Tensor& if_idle);

/// The operands, with those of the first active item in place of each idle one's.
Tensors imitate_an_active_item(const Tensor& active, std::span<const Tensor> operands,
                               const Mask& batched);

/// The operands, with ones in place of each idle item's floats, so that no gradient reaches them.
Tensors cut_off_idle_items(const Tensor& active, std::span<const Tensor> operands,
                           const Mask& batched);

}  // namespace tenfold
