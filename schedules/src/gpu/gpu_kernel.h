#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/src/gpu/work.h"
#include "schedules/src/gpu/derived_sizes.h"
#include "schedules/src/gpu/hardware.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold::gpu {

inline constexpr int usual_block = 256;
/// A larger one would leave a thread only 64 registers.
inline constexpr int largest_block = 512;
/// The loads that one thread should have in flight.
inline constexpr int trips_at_once = 4;

/// Numbers the iterations of some loops as units, each of which is one thread's work at one time.
struct Walk {
  /// Innermost first.
  LoopList loops = {};
  /// A unit is this many iterations of the innermost loop, `lane_step` apart. Both are powers of
  /// two.
  int lanes = 1;
  Dim lane_step = 1;
  /// Where the step is 1, lanes that are aligned are loaded and stored as one pack.
  bool has_packs = false;

  LoopSet set() const;
  /// The units along `loops[i]`, and in all.
  Dim units_along(std::size_t i, const std::vector<Dim>& extents) const;
  Dim units(const std::vector<Dim>& extents) const;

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
  /// 1 at the sizes where it is computed, and 0 where other pieces stand in for it.
  Dim runs = 1;
  /// The loops over the results of earlier parts whose number depends on sizes.
  LoopSet sized_parts = 0;
  /// Whether it may store temporaries that could be far larger than its arrays.
  bool may_outgrow_arrays = true;
};

/// One launch. Each iteration of the loops that all its outputs have is a row, which a team of
/// threads computes. A reduction that no sweep has is a plain loop in the thread that needs it.
struct Pass : Piece {
  /// With a tile, these are the loops outside it, and there are no sweeps.
  Walk rows = {};
  Dim block_threads = warp_threads;
  /// Powers of two. Members are `team_stride` threads apart, with other rows' threads between them.
  Dim team = 1;
  Dim team_stride = 1;
  /// The teams of one row, which are in different blocks. A divided reduction gives a partial
  /// result for each, and then `part_loop` is their counter.
  Dim parts = 1;
  int part_loop = -1;
  std::vector<Sweep> sweeps = {};
  /// Values that stay in registers from one sweep to the next.
  std::vector<ValueId> kept = {};
  std::optional<Tile> tile = {};

  /// How often each member goes round a sweep.
  Dim trips(const Sweep& sweep) const;
  /// For a sweep that keeps: the trips that it is unrolled to, which are no fewer.
  std::int64_t unrolled_trips(const Sweep& sweep) const;
  /// For one part.
  Dim blocks() const;
  /// The most that `block_threads` can be.
  int most_threads() const;
};

struct Array {
  DType dtype;
  SizedPlace place;
};

/// A kernel with all the choices that a GPU needs made. Those that depend on its symbols are
/// numbers that the host derives from them, and which the launches take as parameters.
struct GpuKernel {
  Kernel kernel;
  /// The kernel's inputs, its outputs, and then what passes leave for later ones.
  std::vector<Array> arrays = {};
  std::vector<Pass> passes = {};
  std::vector<DerivedSize> derived = {};
  Dim workspace_bytes = 0;
  /// Indexes have 64 bits instead of 32.
  bool wide = false;
  /// Sizes in the kernel's symbols. It is right only where they are below `narrow_index_limit`.
  std::vector<Dim> bounds = {};
};

GpuKernel schedule_for_gpu(Kernel kernel, const Target& target);

/// True if the kernel would still be right with its only output in the memory of this input.
bool can_overwrite(const GpuKernel& scheduled, int input);

/// The launches, in words.
std::string to_string(const GpuKernel& scheduled);

}  // namespace tenfold::gpu
