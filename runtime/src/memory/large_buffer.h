#pragma once

#include <cstddef>

namespace tenfold {

/// Memory straight from the system, which its holder gives back with `release_to_system`.
struct LargeBuffer {
  void* base = nullptr;
  /// Aligned for Storage, and followed by `capacity` usable bytes.
  std::byte* data = nullptr;
  std::size_t capacity = 0;
};

/// The machine's memory and swap. More is never asked for, since the system might promise it and
/// then kill the process.
std::size_t system_memory_bytes();

/// Has a null `base` if the system refuses.
LargeBuffer take_from_system(std::size_t capacity) noexcept;
void release_to_system(const LargeBuffer& buffer) noexcept;

}  // namespace tenfold
