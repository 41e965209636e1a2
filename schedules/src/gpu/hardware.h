#pragma once

// What is the same on every GPU.

namespace tenfold::gpu {

inline constexpr int warp_threads = 32;
/// The most that one instruction loads or stores.
inline constexpr int pack_bytes = 16;

}  // namespace tenfold::gpu
