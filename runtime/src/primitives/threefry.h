#pragma once

#include <cstdint>

// The constants of Threefry-2x32-20, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers:
// as easy as 1, 2, 3" (2011).

namespace tenfold::threefry {

inline constexpr int rounds = 20;
/// The key is added in again after this many.
inline constexpr int rounds_between_keys = 4;
constexpr int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
/// The third word of the key is the other two and this, combined by exclusive or.
inline constexpr std::uint32_t parity = 0x1bd11bda;

}  // namespace tenfold::threefry
