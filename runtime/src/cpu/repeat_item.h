#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tenfold::cpu_kernels {

/// Writes at least `count` copies of an element of a built-in dtype. It stores 64 bytes at a time,
/// so the size of `room` is a multiple of that.
inline void repeat_item(const std::byte* item, std::int64_t item_bytes, std::int64_t count,
                        std::byte* room) {
  constexpr std::int64_t chunk = 16;
  std::byte pattern[chunk];
  const auto spread = [&]<std::size_t Bytes>() {
    for (std::size_t i = 0; i < chunk; i += Bytes) std::memcpy(pattern + i, item, Bytes);
  };
  switch (item_bytes) {
    case 1: spread.operator()<1>(); break;
    case 2: spread.operator()<2>(); break;
    case 4: spread.operator()<4>(); break;
    case 8: spread.operator()<8>(); break;
    default: spread.operator()<chunk>(); break;
  }
  for (std::int64_t i = 0; i < count * item_bytes; i += 4 * chunk) {
    for (std::int64_t j = 0; j < 4; ++j) std::memcpy(room + i + j * chunk, pattern, chunk);
  }
}

}  // namespace tenfold::cpu_kernels
