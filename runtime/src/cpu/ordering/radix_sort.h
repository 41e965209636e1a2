#pragma once

#include <cstddef>
#include <cstdint>

namespace tenfold::cpu_kernels {

struct SortEntry {
  std::uint64_t key;
  std::int64_t position;
};

/// The room for up to `capacity` entries, and for sorting them. It is a multiple of 64.
std::int64_t radix_sort_bytes(std::int64_t capacity);

/// `room` starts with `count` entries, and is overwritten. This writes the positions of the
/// `wanted` entries with the least keys, in ascending order of those. Equal keys keep their order.
void radix_sort(std::byte* room, std::int64_t count, std::int64_t wanted, std::int64_t* positions);

}  // namespace tenfold::cpu_kernels
