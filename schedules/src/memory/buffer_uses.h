#pragma once

#include <cstdint>
#include <vector>

#include "runtime/src/executable/executable.h"

namespace tenfold {

/// The buffers that one step touches, each named once. A step's workspace counts as written.
struct BufferUse {
  std::vector<BufferId> reads;
  std::vector<BufferId> writes;
  /// Those of `reads` that the step could overwrite with its only result.
  std::vector<BufferId> reusable = {};
};

/// The size of a buffer that a call allocates, and 0 for an argument or a constant.
inline std::int64_t allocated_bytes(const Buffer& buffer) {
  const bool ours = buffer.home == Buffer::Home::Arena || buffer.home == Buffer::Home::Result;
  return ours ? byte_count(buffer.type) : 0;
}

}  // namespace tenfold
