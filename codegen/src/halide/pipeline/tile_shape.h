#pragma once

#include <Halide.h>

#include <vector>

#include "codegen/src/halide/pipeline/run_time_sizes.h"
#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold::halide {

/// The numbers of a schedule, which are constants except along its sized loops.
struct TileShape {
  /// For each loop of the kernel.
  std::vector<Halide::Expr> extents;
  std::vector<Halide::Expr> tile;
  std::vector<Halide::Expr> tiles;
  /// Whether there is enough work to give the tiles to threads.
  Halide::Expr is_threaded;
};

/// Whether no loop is shorter than its vectors, which all else relies on.
Halide::Expr fits_sizes(const CpuKernel& scheduled, RunTimeSizes& sizes);

TileShape shape_tiles(const CpuKernel& scheduled, RunTimeSizes& sizes);

}  // namespace tenfold::halide
