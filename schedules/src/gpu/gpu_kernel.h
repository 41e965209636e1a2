#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/src/gpu/work.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold::gpu {

inline constexpr int warp_threads = 32;
/// The most that one instruction loads or stores.
inline constexpr int pack_bytes = 16;

/// Numbers the iterations of some loops as units, each of which is one thread's work at one time.
struct Walk {
  /// Innermost first.
  LoopList loops = {};
  /// A unit is this many iterations of the innermost loop, `lane_step` apart. Neighbours are loaded
  /// and stored as one pack where they are aligned.
  int lanes = 1;
  int lane_step = 1;

  LoopSet set() const;
  /// The units along `loops[i]`, and in all.
  std::int64_t units_along(std::size_t i, const std::vector<Dim>& extents) const;
  std::int64_t units(const std::vector<Dim>& extents) const;

  bool operator==(const Walk& other) const = default;
};

/// One run of a team over some loops of its row.
struct Sweep {
  /// With no loops, it stores what the row has one of.
  Walk walk = {};
  /// What it reduces over those loops, which every member then knows, and the outputs it stores.
  std::vector<ValueId> reductions = {};
  std::vector<int> outputs = {};
  /// The most sweeps that must run one after another before it.
  int depth = 0;
  /// Each of the row's teams takes a share. Otherwise all reduce the whole, and the first stores.
  bool divided = false;
  /// It is unrolled, and shares the pass's `kept` values with the other such sweeps.
  bool keeps = false;
};

/// A block reads a tile along one loop, and writes it along another, by way of shared memory.
struct Tile {
  int read_loop = 0;
  int write_loop = 0;
  int read_extent = 0;
  int write_extent = 0;
  /// The loads that go through shared memory.
  std::vector<ValueId> staged = {};

  /// An odd distance between lines keeps a column in different banks.
  int pitch() const { return read_extent | 1; }
};

/// Some of a kernel's outputs and temporaries. Loads and `targets` name a GpuKernel's arrays.
struct Piece {
  Kernel kernel;
  /// Where each output goes.
  std::vector<int> targets;
};

/// One launch. Each iteration of the loops that all its outputs have is a row, which a team of
/// threads computes. A reduction that no sweep has is a plain loop in the thread that needs it.
struct Pass : Piece {
  /// With a tile, these are the loops outside it, and there are no sweeps.
  Walk rows = {};
  int block_threads = warp_threads;
  /// Powers of two. Members are `team_stride` threads apart, with other rows' threads between them.
  int team = 1;
  int team_stride = 1;
  /// The teams of one row, which are in different blocks. A divided reduction gives a partial
  /// result for each, and then `part_loop` is their counter.
  int parts = 1;
  int part_loop = -1;
  std::vector<Sweep> sweeps = {};
  /// Values that stay in registers from one sweep to the next.
  std::vector<ValueId> kept = {};
  std::optional<Tile> tile = {};

  /// How often each member goes round a sweep.
  std::int64_t trips(const Sweep& sweep) const;
  /// For one part.
  std::int64_t blocks() const;
};

struct Array {
  DType dtype;
  Place place;
};

/// A kernel with all the choices that a GPU needs made.
struct GpuKernel {
  Kernel kernel;
  /// The kernel's inputs, its outputs, and then what passes leave for later ones.
  std::vector<Array> arrays = {};
  std::vector<Pass> passes = {};
  std::int64_t workspace_bytes = 0;
  /// Indexes have 64 bits instead of 32.
  bool wide = false;
};

GpuKernel schedule_for_gpu(Kernel kernel, const Target& target);

/// True if the kernel would still be right with its only output in the memory of this input.
bool can_overwrite(const GpuKernel& scheduled, int input);

/// The launches, in words.
std::string to_string(const GpuKernel& scheduled);

constexpr std::int64_t ceiling(std::int64_t count, std::int64_t divisor) {
  return (count / divisor) + (count % divisor == 0 ? 0 : 1);
}

}  // namespace tenfold::gpu
