#pragma once

#include <Halide.h>

#include <cstddef>
#include <vector>

#include "codegen/src/halide/pipeline/loop_nest.h"

namespace tenfold::halide {

/// The steps of each reduced loop are counted in mixed radix, and each digit has its accumulator.
struct Digit {
  std::size_t loop;
  Halide::Expr radix;
  Halide::Expr weight;
};

struct Digits {
  /// Innermost first. Together they may count past a loop's last step.
  std::vector<Digit> serial;
  /// With too few results to share among threads, these outermost ones become tasks as well.
  std::vector<Digit> threaded;
};

/// `steps` has the iterations of each reduced loop, innermost first, and `nest` is over the
/// results. If the reduction `rounds`, radixes are kept short. `is_one_run` says that the first
/// loop's steps are few, in a nest that is not parallel.
Digits choose_digits(const std::vector<Halide::Expr>& steps, const LoopNest& nest, bool rounds,
                     bool is_one_run, RunTimeSizes& sizes);

}  // namespace tenfold::halide
