#pragma once

#include <functional>
#include <vector>

#include "einsum/src/order/sliced_tree.h"

namespace tenfold::contraction {

struct MemoryLimit {
  double elements = 0;
  bool in_reverse_mode = true;

  bool is_kept_by(const SlicedTree& tree) const { return tree.memory(in_reverse_mode) <= elements; }
};

/// Under a limit, memory is no longer what there is to gain.
inline EinsumObjective sliced_objective(EinsumObjective objective) {
  return objective == EinsumObjective::Memory ? EinsumObjective::Flops : objective;
}

/// A loop could not count more.
inline constexpr double most_slices = 0x1p62;

/// Gives an order that may suit the graph of one slice better than this one.
using Rearrange =
    std::function<std::vector<Merge>(const Hypergraph& slice, const std::vector<Merge>& order)>;

/// Slices one more label at a time, that which adds the least cost for the memory that it saves,
/// until the limit is kept or no label can help. With no `rearrange` the order stays as it is.
SlicedTree slice_to_fit(const Hypergraph& graph, SlicedTree tree, const MemoryLimit& limit,
                        EinsumObjective objective, const Rearrange& rearrange = {});

}  // namespace tenfold::contraction
