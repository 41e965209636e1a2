#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tenfold {

/// XXH3's 128 bits, which are the same on every machine and in every release. It finds damage, and
/// is no defence against forgery.
struct Checksum {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Checksum& other) const = default;
};

Checksum checksum_of(std::string_view bytes);

/// 32 hexadecimal digits.
std::string to_string(const Checksum& checksum);

}  // namespace tenfold
