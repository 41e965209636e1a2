#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "schedules/src/cpu/cpu_target.h"
#include "schedules/src/kernel/kernel.h"
#include "schedules/src/kernel/stages.h"

namespace tenfold {

struct Chain;

/// The most terms that a float sum adds one after another.
inline constexpr int longest_run = 32;

/// How one stage runs over a tile.
struct StageSchedule {
  /// The stage's own loops and those that it reduces, each innermost first. Its results are stored
  /// in the same order.
  LoopList loops = {};
  LoopList reduced = {};
  /// The first of `loops` or of `reduced`, or the second after an unrolled one, or -1 for scalar
  /// code. A last vector that would overrun is moved back, so it computes some elements twice.
  int vector_loop = -1;
  /// The elements in one operation: a power of two, and perhaps several machine vectors.
  int lanes = 1;
  /// In a stage that reduces nothing, a static loop of which `unrolled` steps at a time are written
  /// out, or -1. Its vectors then change places in registers, so that memory is read and written
  /// in runs. The last block is moved back. If it is the vector loop, all of that is written out.
  int unrolled_loop = -1;
  int unrolled = 1;
  /// For a reduction that is vectorised over its results: how many are accumulated at once.
  /// Along a sized loop, it is the most.
  std::int64_t block = 1;
  /// The ends of the vector loop get code of their own, so that its middle needs no clamp or mask.
  bool peel = false;
  /// The stage is threaded by itself, as happens in a kernel of one large tile.
  bool parallel = false;
  /// If the stage has sized loops, the iterations from which on it is.
  std::int64_t least_threaded = 0;
  /// A reduction whose results are too many to keep, and which one other reduction reads once each,
  /// runs inside that one's innermost loop. This is the number of that stage, or -1.
  int inside = -1;
  /// The first of `reduced` has symbols, but takes at most `longest_run` steps, so one accumulator
  /// serves. The schedule does not fit larger sizes.
  bool is_one_run = false;
};

/// How a kernel whose extents have symbols works out its tile when it runs. Each tiled loop in turn
/// gets as much as there is room for, once the later ones have their least.
struct TileRule {
  /// The iterations of a tile, which count those of the `inner` loops.
  std::int64_t room = 0;
  LoopSet inner = 0;
  /// For each loop. A tile is a multiple of its lanes, or else the whole loop.
  std::vector<std::int64_t> least = {};
  std::vector<std::int64_t> lanes = {};
  /// The iterations of tiled and inner loops from which on tiles go to threads.
  std::int64_t least_threaded = 0;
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
  /// Loads that have stages of their own, each with the loop along which its copy is contiguous.
  std::map<ValueId, int> turned = {};
  /// The kernel's extents, or their estimates.
  std::vector<std::int64_t> extents = {};
  /// The extent of a tile along each loop. Along a sized one, it is an estimate too.
  std::vector<std::int64_t> tile = {};
  /// The loops that may have more than one tile, innermost first.
  LoopList tiled_loops = {};
  bool parallel_tiles = false;
  /// A tile's outputs wait in scratch until it is done, and then each element is stored just once.
  bool holds_outputs = false;

  /// The loops along which the tile is not known until the kernel runs.
  LoopSet sized = 0;
  TileRule tile_rule = {};
  /// The longest vector that each loop may have.
  std::vector<int> lane_limits = {};
  /// What runs instead where the schedule does not fit the sizes: the first of these that fits.
  std::vector<CpuKernel> alternatives = {};
  /// If this is not null it is what runs, and of the rest only `target` counts.
  std::shared_ptr<const Chain> chain = {};

  /// A loop is never shorter than a vector along it.
  std::int64_t least_extent(int loop) const;
  /// The most that the stages allow, or 0 if there is no limit.
  std::int64_t greatest_extent(int loop) const;
  /// A bound on the tile along a loop that the tile rule cuts, at any size that the schedule fits.
  std::int64_t longest_tile(int loop) const;
  std::int64_t tiles_along(int loop) const { return (extents[loop] - 1) / tile[loop] + 1; }
  std::int64_t tile_count() const;
  /// How much of each loop a stage covers at a time.
  std::vector<std::int64_t> region(std::size_t stage) const;
};

/// It is made for the estimates of the kernel's symbols, and an alternative for any that `hints`
/// makes short.
CpuKernel schedule_for_cpu(Kernel kernel, const CpuTarget& target, const Substitution& hints = {});

/// How many results each stage may keep, which 32 bits must be able to count.
std::vector<Dim> stage_bounds(const CpuKernel& scheduled);

/// True if the kernel would still be right with this output in the memory of this input.
bool can_overwrite(const CpuKernel& scheduled, int input, int output);

/// Makes the kernel hold its outputs, if only that lets one of them overwrite one of these inputs.
void allow_overwriting(CpuKernel& scheduled, const std::vector<int>& inputs);

/// The kernel and its schedule. Everything that its machine code depends on is shown.
std::string to_string(const CpuKernel& scheduled);

}  // namespace tenfold
