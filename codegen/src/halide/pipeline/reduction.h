#pragma once

#include <Halide.h>

#include <functional>
#include <string>
#include <vector>

#include "codegen/src/halide/pipeline/deferred_maths.h"
#include "codegen/src/halide/pipeline/loop_nest.h"

namespace tenfold::halide {

/// Reductions that share one pass.
struct Reduction {
  std::string name;
  std::vector<Op> ops = {};
  std::vector<DType> dtypes = {};
  /// Over the results.
  LoopNest nest = {};
  /// Of the reduced loops, innermost first.
  std::vector<Halide::Expr> extents = {};
  /// The width of the vectors along the first reduced loop; 1 if it has none.
  int lanes = 1;
  /// Gives the edges of the first reduced loop code of their own.
  bool peel = false;
  /// The first reduced loop has so few steps that one accumulator serves.
  bool is_one_run = false;
  /// What to compute afresh for each vector of elements.
  std::vector<Halide::Func> inside = {};
  /// The elements to combine at the point of `nest`, given a counter for each reduced loop.
  std::function<std::vector<Value>(const std::vector<Halide::Expr>& counters)> elements = {};
};

/// A Func of the results. Floats are summed in a tree of partial sums with a few tens of terms at
/// each level, which the extents alone decide, so the error is that of pairwise summation and the
/// bits do not depend on the threads.
Halide::Func define_reduction(const Reduction& reduction, DeferredMaths& maths,
                              RunTimeSizes& sizes);

}  // namespace tenfold::halide
