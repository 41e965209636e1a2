#pragma once

#include <Halide.h>

#include "codegen/src/halide/pipeline/tile_pipeline.h"
#include "runtime/src/executable/loaded_kernel.h"
#include "schedules/src/cpu/chain.h"

// The passes that turn the lowered statement of a tile into the body of a KernelFunction.

namespace tenfold::halide {

using Halide::Internal::Stmt;

/// Halide's name for the argument that it hands on to tasks. Here it is the KernelContext.
inline constexpr const char* context_name = "__user_context";
inline constexpr const char* buffers_name = "buffers";

/// "in0", "in1" and so on, and then "out0".
std::string buffer_name(const Kernel& kernel, int number);

/// Takes the address of a buffer from the array of them.
Halide::Expr buffer_address(int number);

/// Drops the unpacking of Halide's buffer descriptors, and makes loads read the kernel's inputs.
Stmt bind_inputs(const Stmt& tile, const Kernel& kernel, const TilePipeline& pipeline);

/// Makes stores write the kernel's outputs, both parts of complex elements at once if they are
/// dense.
Stmt bind_outputs(const Stmt& tile, const Kernel& kernel, const TilePipeline& pipeline);

/// Where the lanes of a load lie at known distances, as at a clamped edge, loads the run that they
/// cover and shuffles it. It must come before `bind_inputs`.
Stmt load_edges_whole(const Stmt& tile);

/// Where neighbouring strided stores fill runs of memory together, transposes their values in
/// registers and stores the runs. It comes after `expand_maths` and `bind_outputs`.
Stmt store_in_runs(const Stmt& tile);

/// LLVM's analysis of a loop's accesses takes cubic time, which is minutes for a few hundred scalar
/// loads, and gains nothing here. It gives up at a prefetch, so such loops get one.
Stmt shield_gathers(const Stmt& tile);

/// For AVX-512, LLVM 21 and 22 may take the wrong elements in a shuffle of which only the first 16
/// bytes are used. So a choice between lanes that could leave only those gets a condition that LLVM
/// cannot read. It must come before `expand_maths`.
Stmt hide_early_choices(const Stmt& tile);

/// Replaces deferred calls by their arithmetic. Values that are stored together share their terms.
Stmt expand_maths(const Stmt& tile, const DeferredMaths& maths, const Halide::Target& target);

/// Puts temporaries on the stack, or, if they are too large, in the caller's scratch, whose size it
/// gives as an int64 in `bytes`. A kernel thus never allocates.
Stmt move_to_scratch(const Stmt& tile, Halide::Expr& bytes);

/// If the kernel holds its outputs, gives each a buffer for the tile, and afterwards copies from it
/// the elements that no earlier tile has. It must come before `move_to_scratch`.
Stmt hold_outputs(const Stmt& tile, const CpuKernel& scheduled, const TilePipeline& pipeline);

/// The buffer in which the output with this place among the kernel's buffers is held.
std::string held_name(int number);

/// The int32 that says how far along a loop the tile has been moved back.
std::string overlap_name(int loop);

/// Puts the loop over tiles round the statement, and before it takes each buffer from the array.
Stmt loop_over_tiles(const Stmt& tile, const CpuKernel& scheduled, const TileShape& shape);

/// Runs the bodies of a chain's kernels one after the other, on the chain's buffers.
Stmt join_links(const Chain& chain, std::vector<Stmt> bodies);

/// Writes a ScratchNeed where a caller with no context asks for it.
Stmt report_scratch(const Halide::Expr& bytes, bool for_each_worker);

/// Hands parallel loops to the library's pool instead of Halide's, and the context to each call of
/// the runtime. It comes after tasks are split off, or they would capture their parent's context.
Stmt call_own_runtime(const Stmt& body);

}  // namespace tenfold::halide
