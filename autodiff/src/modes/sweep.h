#pragma once

#include <span>
#include <unordered_map>

#include "autodiff/src/modes/tape_node.h"

namespace tenfold {

/// Carries a cotangent, or none, back from each root, and gives the total that reaches each input.
/// Nodes are visited once each, latest first, and a cotangent lives only until its node's turn.
std::unordered_map<TapeNode*, Tensor> sweep(std::span<const Edge> roots,
                                            std::span<const Tensor> cotangents,
                                            const SweepOptions& options);

}  // namespace tenfold
