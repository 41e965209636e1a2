#pragma once

#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/tests/traced.h"
#include "schedules/src/plan.h"
#include "verify/gpu_tests/gpu_test.h"

namespace tenfold::tests {

/// Fused kernels against the eager CPU kernels. Planning for a GPU of one multiprocessor takes, at
/// small sizes, the paths that large arrays take on a real one.
class FusedRuns : public GpuTest {
 protected:
  /// Whole numbers, whose sums are exact in any order.
  Tensor numbers(const Shape& shape, DType dtype);
  int pick(int count) { return static_cast<int>(random_() % count); }
  /// Reductions and maps of two arguments of rank 3. Integers wrap, so any order of work gives
  /// exactly the same results.
  TraceFunction random_nest();
  /// TENFOLD_FUSED_TRIALS, if that is set.
  static int trials(int usual);

  /// With a `skew`, the arguments start that many elements after an aligned address.
  Tensors run(const TraceFunction& function, const Tensors& arguments, int multiprocessors,
              int skew = 0);
  void expect_agrees(const TraceFunction& function, const Tensors& arguments, int multiprocessors,
                     double tolerance = 0, int skew = 0);

  /// Has later kernels index as those of huge arrays do.
  void widen(bool wanted) { widens_ = wanted; }
  /// Has later functions traced with these shapes, which the arguments must fit.
  void trace_with(std::vector<Shape> shapes) { shapes_ = std::move(shapes); }

  /// Whether a launch of this kind has run.
  bool took(const std::string& path) const { return paths_.contains(path); }

 private:
  void note_paths(const gpu::GpuKernel& kernel, const SizeValues& sizes);

  std::mt19937 random_{7};
  std::set<std::string> paths_;
  std::string schedules_;
  std::vector<Shape> shapes_;
  bool widens_ = false;
};

}  // namespace tenfold::tests
