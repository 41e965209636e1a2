#pragma once

#include "runtime/src/core/fail.h"

namespace tenfold {

/// Transforms, control flow and jitted functions nest by recursion, so this keeps the stack whole.
inline constexpr int deepest_nesting = 256;

inline void check_nesting(int depth) {
  if (depth <= deepest_nesting) return;
  fail<ArgumentError>(
      "transforms, control flow and jitted functions nest more than {} deep; write the recursion "
      "as a loop",
      deepest_nesting);
}

}  // namespace tenfold
