#pragma once

#include <Halide.h>

#include <string>
#include <vector>

#include "codegen/src/halide/maths/elementwise.h"

namespace tenfold::halide {

struct Axis {
  Halide::Var var;
  int extent;
};

/// How to run through the points of a pure Func.
struct LoopNest {
  /// Innermost first.
  std::vector<Axis> axes = {};
  /// The first axis goes in steps of `block`, and these in vectors of `lanes`.
  int block = 1;
  int lanes = 1;
  /// Gives the edges of the first axis loops of their own, so that its middle needs no clamps.
  bool peel = false;
  bool parallel = false;
  /// The Func covers its axes from wherever its reader is, instead of from 0.
  bool sliding = false;
  /// The iterations behind each point, which set how many points make a task for a thread.
  double work = 1;

  std::vector<Halide::Expr> point() const;
};

/// A Func that keeps its name, where Halide would add a counter to it.
Halide::Func named_func(const std::string& name);

/// The parts of all values, one after another, each with its shared terms bound by lets.
Halide::Tuple to_tuple(const std::vector<Value>& values);

/// The values that `to_tuple` stored in `func`, at one point.
std::vector<Value> from_tuple(const Halide::Func& func, const std::vector<Halide::Expr>& point,
                              const std::vector<DType>& dtypes);

/// Bounds and schedules a defined Func, and returns the loop that runs once for each block.
Halide::LoopLevel schedule_nest(Halide::Func func, const LoopNest& nest);

}  // namespace tenfold::halide
