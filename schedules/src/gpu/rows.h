#pragma once

#include <vector>

#include "schedules/src/gpu/gpu_kernel.h"

namespace tenfold::gpu {

/// Keeps a temporary's index within 32 bits, and its bytes within reason.
inline constexpr std::int64_t largest_temporary = 1 << 26;

struct RowChoice {
  /// Loops that every output has. Reductions with just these are shared by the threads of a row.
  LoopSet loops = 0;
  /// Ascending: values that had better come from an earlier launch, as a thread would otherwise
  /// repeat them too often, or run a long reduction alone. If sizes decide how many elements one
  /// has, the caller must see that they are not too many.
  std::vector<ValueId> apart = {};
};

/// The choice with the least estimated time. Any choice gives the right results.
RowChoice choose_rows(const Piece& piece, const Target& target);

}  // namespace tenfold::gpu
