#pragma once

#include <vector>

#include "schedules/src/gpu/gpu_kernel.h"

namespace tenfold::gpu {

/// Gives a piece its threads. If sizes decide between shapes, there is a pass for each, and one of
/// them runs wherever the piece does. If its rows are too few to fill the GPU, the long sweeps come
/// out divided, and the caller must see that nothing in the pass reads their reductions.
std::vector<Pass> shape_launch(Piece piece, LoopSet rows, const Target& target,
                               DerivedSizes& sizes);

/// The pass for other outputs of the same rows, on the same threads. The reductions that are
/// stored for each `part_loop` are divided.
Pass with_shape_of(const Pass& model, Piece piece, int part_loop);

}  // namespace tenfold::gpu
