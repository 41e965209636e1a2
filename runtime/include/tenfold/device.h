#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace tenfold {

/// Where a tensor's elements live. It is only a name, so it can be made with no GPU present.
struct Device {
  /// A Custom device is one that a user's Backend drives; see backend.h.
  enum class Kind : std::uint8_t { Cpu, Cuda, Custom };

  Kind kind = Kind::Cpu;
  std::uint8_t index = 0;

  constexpr bool is_cpu() const { return kind == Kind::Cpu; }
  constexpr bool is_cuda() const { return kind == Kind::Cuda; }

  friend constexpr bool operator==(Device a, Device b) = default;
};

constexpr Device cpu() { return {}; }

/// An NVIDIA GPU, numbered as the driver numbers them. Throws DeviceError outside 0 to 255.
Device cuda(int index = 0);

/// "cpu", or as in "cuda:0".
std::string to_string(Device device);
std::ostream& operator<<(std::ostream& stream, Device device);

/// The reverse of `to_string`; "cuda" is "cuda:0". Throws DeviceError for any other text.
Device parse_device(std::string_view name);

}  // namespace tenfold
