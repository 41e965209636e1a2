#pragma once

#include <cstddef>

#include "runtime/src/memory/large_buffer.h"

// Freed large buffers, kept by size class under a byte limit; the least recently freed go first.
// Any thread may use it, also after `fork` and while static objects are destroyed.

namespace tenfold {

/// Below this size malloc keeps memory warm by itself.
inline constexpr std::size_t least_cached_bytes = std::size_t{32} << 10;

/// A buffer of at least `bytes`, which is at least `least_cached_bytes`. Throws MemoryError.
LargeBuffer take_buffer(std::size_t bytes);
void give_back_buffer(const LargeBuffer& buffer) noexcept;

}  // namespace tenfold
