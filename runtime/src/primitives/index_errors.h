#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/src/core/fail.h"

namespace tenfold {

/// No tensor has this many elements. A CheckIndex with it as its extent checks counts.
inline constexpr std::int64_t too_many = std::int64_t{1} << 60;

/// The error of a CheckIndex, on any device.
[[noreturn]] inline void refuse_index(std::string_view op, std::int64_t index, int axis,
                                      std::int64_t extent) {
  if (extent == too_many) fail<IndexError>("{}: a count is negative, or 2^60 or more", op);
  fail<IndexError>("{}: index {} is out of range for axis {}, whose extent is {}", op, index, axis,
                   extent);
}

}  // namespace tenfold
