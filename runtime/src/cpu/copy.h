#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/src/cpu/traversal/box_copy.h"
#include "runtime/src/cpu/traversal/loop_nest.h"

namespace tenfold::cpu_kernels {

/// Copies an item at each position of `nest`, whose arrays are `copy_source` and
/// `copy_destination`. Large copies are tiled and threaded. Items need not be aligned.
void copy_nest(LoopNest nest, std::int64_t item_bytes, const std::byte* source,
               std::byte* destination);

/// Sets every element of `destination` to the one at `element`.
void fill(const std::byte* element, const ArrayRef& destination);

/// The nest of a copy between arrays of one shape.
LoopNest copy_loops(const ArrayRef& source, const ArrayRef& destination);

}  // namespace tenfold::cpu_kernels
