#pragma once

#include <Halide.h>

#include <string>
#include <vector>

#include "codegen/src/halide/maths/elementwise.h"
#include "codegen/src/halide/pipeline/run_time_sizes.h"

namespace tenfold::halide {

struct Axis {
  Halide::Var var;
  Halide::Expr extent;
};

/// How to run through the points of a pure Func.
struct LoopNest {
  /// Innermost first.
  std::vector<Axis> axes = {};
  /// The first axis goes in steps of `block`, and these in vectors of `lanes`.
  Halide::Expr block = 1;
  int lanes = 1;
  /// A bound on `block`.
  int largest_block = 1;
  /// The axis of which `unrolled` steps at a time are written out, or -1. Vectors then run along
  /// `vector_axis`, which may be the same one, and is the first or the second.
  int unrolled_axis = -1;
  int unrolled = 1;
  int vector_axis = 0;
  /// Gives the edges of the first axis loops of their own, so that its middle needs no clamps.
  bool peel = false;
  bool parallel = false;
  /// If not 0, its sizes are not all constants, and it is parallel only from this many iterations
  /// on.
  int least_threaded = 0;
  /// The Func covers its axes from wherever its reader is, instead of from 0.
  bool sliding = false;
  /// The iterations behind each point, which set how many points make a task for a thread.
  /// It is an int64.
  Halide::Expr work = wide(1);

  std::vector<Halide::Expr> point() const;
};

/// The iterations of the whole nest, or a number that is too large to matter, as an int64.
Halide::Expr iterations_of(const LoopNest& nest);

/// Of an expression that holds no size of a run.
int constant_of(const Halide::Expr& size);

/// A Func that keeps its name, where Halide would add a counter to it.
Halide::Func named_func(const std::string& name);

/// The parts of all values, one after another, each with its shared terms bound by lets.
Halide::Tuple to_tuple(const std::vector<Value>& values);

/// The values that `to_tuple` stored in `func`, at one point.
std::vector<Value> from_tuple(const Halide::Func& func, const std::vector<Halide::Expr>& point,
                              const std::vector<DType>& dtypes);

/// Bounds and schedules a defined Func, and returns the loop that runs once for each block.
Halide::LoopLevel schedule_nest(Halide::Func func, const LoopNest& nest, RunTimeSizes& sizes);

}  // namespace tenfold::halide
