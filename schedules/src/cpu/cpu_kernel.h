#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schedules/src/cpu/cpu_target.h"
#include "schedules/src/kernel/kernel.h"
#include "schedules/src/kernel/stages.h"

namespace tenfold {

/// How one stage runs over a tile.
struct StageSchedule {
  /// The stage's own loops and those that it reduces, each innermost first. Its results are stored
  /// in the same order.
  LoopList loops = {};
  LoopList reduced = {};
  /// The first of `loops` or of `reduced`, or -1 for scalar code. A last vector that would overrun
  /// is moved back, so it computes some elements a second time.
  int vector_loop = -1;
  /// The elements in one operation: a power of two, and perhaps several machine vectors.
  int lanes = 1;
  /// For a reduction that is vectorised over its results: how many are accumulated at once.
  std::int64_t block = 1;
  /// The ends of the vector loop get code of their own, so that its middle needs no clamp or mask.
  bool peel = false;
  /// The stage is threaded by itself, as happens in a kernel of one large tile.
  bool parallel = false;
  /// A reduction whose results are too many to keep, and which one other reduction reads once each,
  /// runs inside that one's innermost loop. This is the number of that stage, or -1.
  int inside = -1;
};

/// A kernel with all the choices that a CPU needs made.
///
/// The loops that every stage has are cut into tiles. All stages run on one tile before the next,
/// so that what passes between them stays in cache. As with vectors, the last tile is moved back.
struct CpuKernel {
  Kernel kernel;
  CpuTarget target;
  std::vector<Stage> stages = {};
  std::vector<StageSchedule> schedules = {};
  /// The extent of a tile along each loop.
  std::vector<std::int64_t> tile = {};
  /// The loops that have more than one tile, innermost first.
  LoopList tiled_loops = {};
  bool parallel_tiles = false;

  std::int64_t tiles_along(int loop) const { return (kernel.extents[loop] - 1) / tile[loop] + 1; }
  std::int64_t tile_count() const;
  /// How much of each loop a stage covers at a time.
  std::vector<std::int64_t> region(std::size_t stage) const;
};

CpuKernel schedule_for_cpu(Kernel kernel, const CpuTarget& target);

/// True if 32 bits can count the results that each stage keeps.
bool has_narrow_stages(const CpuKernel& scheduled);

/// True if the kernel would still be right with its only output in the memory of this input.
bool can_overwrite(const CpuKernel& scheduled, int input);

/// The kernel and its schedule. Everything that its machine code depends on is shown.
std::string to_string(const CpuKernel& scheduled);

}  // namespace tenfold
