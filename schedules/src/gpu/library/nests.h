#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "runtime/src/cpu/traversal/loop_nest.h"
#include "runtime/src/gpu/work.h"
#include "schedules/src/gpu/hardware.h"

// How the one-op kernels number their elements. The loop nests are those of the CPU's kernels, but
// their strides count elements. Arrays 0 to 2 are operands.

namespace tenfold::gpu::library {

using cpu_kernels::ceil_divide;
using cpu_kernels::count_of;
using cpu_kernels::innermost;
using cpu_kernels::is_empty;
using cpu_kernels::item_bytes;
using cpu_kernels::Loop;
using cpu_kernels::LoopNest;
using cpu_kernels::make_dense;
using cpu_kernels::merge_loops;
using cpu_kernels::Offsets;
using cpu_kernels::sort_loops;

inline constexpr int in_result = 3;
inline constexpr int block_threads = 256;

/// What planning depends on beside its operands.
struct Machine {
  Target target = {};
  /// Counts and offsets up to this take 32 bits. Idle threads count a little past the end.
  std::int64_t narrow_limit = (std::int64_t{1} << 31) - (1 << 20);
};

/// The width of a kernel's indexes, and the room for axes in its parameters.
enum class Indexing : std::uint8_t { Narrow, Deep, Wide };

constexpr int axis_capacity(Indexing indexing) {
  return indexing == Indexing::Narrow ? 6 : indexing == Indexing::Deep ? 32 : max_rank;
}

/// The least that holds each nest, the sums of their offsets, and the number `largest`.
Indexing choose_indexing(const Machine& machine, std::initializer_list<const LoopNest*> nests,
                         std::int64_t largest = 0);

/// Zero for an axis of extent 1, whose stride may be anything.
inline std::int64_t stride_of(const ArrayRef& array, int axis) {
  return array.extent(axis) == 1 ? 0 : array.strides[axis];
}

/// Reverses the loops that run backwards in `array`, and returns how far each array's start moves.
Offsets run_forwards(LoopNest& nest, int array);

/// The loop that takes the smallest step other than 0 in `array`, or -1.
int fastest_loop(const LoopNest& nest, int array);

/// Neighbours along the innermost loop, which one thread takes together.
struct Packs {
  int length = 1;
  /// The elements after the last whole pack.
  std::int64_t tail = 0;
  /// From one element of a pack to the next.
  Offsets steps = {};
  /// Whether each pack is dense and starts a whole number of packs from the array's start. If that
  /// is aligned too, which only the kernel can tell, one instruction moves a pack.
  std::array<bool, 4> are_whole = {};
};

/// Makes the innermost loop count packs. The offsets of `others` get added to the nest's.
Packs take_packs(LoopNest& nest, int length, std::initializer_list<const LoopNest*> others = {});

}  // namespace tenfold::gpu::library
