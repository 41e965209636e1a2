#pragma once

#include <Halide.h>

#include <map>
#include <string>
#include <vector>

#include "codegen/src/halide/pipeline/deferred_maths.h"
#include "codegen/src/halide/pipeline/tile_shape.h"
#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold::halide {

/// A parameter that keeps a constant from Halide's lowering. It must be replaced by 0 afterwards.
inline constexpr const char* hidden_zero_name = "hidden_zero";

/// What a buffer of the pipeline is to the kernel. The parts of a complex array are two buffers to
/// Halide, each indexed in whole elements.
struct BufferRole {
  enum class Part : std::uint8_t { Whole, Real, Imaginary };

  /// Its place among the kernel's buffers: the inputs, then the outputs.
  int number = 0;
  Part part = Part::Whole;
  /// Of an output: the index of the tile's first element.
  Halide::Expr tile_offset = {};
};

/// An output that the pipeline stores densely in a buffer for one tile.
struct HeldOutput {
  /// Its place among the kernel's buffers.
  int number = 0;
  DType dtype = float64;
  /// The index of the tile's first element in the output itself.
  Halide::Expr tile_offset = {};
  /// The loops along which the tile extends, innermost first, and the output's stride along each.
  LoopList loops = {};
  std::vector<Halide::Expr> strides = {};
};

/// A scheduled Halide pipeline that computes one tile of a kernel, with a Func for each stage.
///
/// The loop over tiles goes round it after lowering. Halide could not otherwise share a stage
/// between outputs of different shapes, and this way every bound that it sees is a constant or
/// a plain parameter.
struct TilePipeline {
  Halide::Pipeline pipeline;
  DeferredMaths maths;
  RunTimeSizes sizes;
  TileShape shape;
  /// By Halide's name for the buffer.
  std::map<std::string, BufferRole> buffers;
  /// Empty unless the kernel holds its outputs.
  std::vector<HeldOutput> held;
};

/// The name of the int32 parameter that says where the tile starts along a loop.
std::string origin_name(int loop);

TilePipeline build_pipeline(const CpuKernel& scheduled);

}  // namespace tenfold::halide
