#pragma once

#include <cstdint>

namespace tenfold {

/// Gives this thread IEEE 754's default mode (round to nearest, subnormals kept, no traps) while it
/// lives, and then gives the host its own mode back. It costs a few cycles if the mode is default.
class DefaultFloatMode {
 public:
  DefaultFloatMode();
  ~DefaultFloatMode();
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::uint64_t saved_ = 0;
  bool changed_ = false;
};

}  // namespace tenfold
