#pragma once

#include <cstdint>

namespace tenfold {

/// Where a tensor's elements live.
struct Device {
  enum class Kind : std::uint8_t { Cpu };

  Kind kind = Kind::Cpu;
  std::uint8_t index = 0;

  friend constexpr bool operator==(Device a, Device b) = default;
};

constexpr Device cpu() { return {}; }

}  // namespace tenfold
