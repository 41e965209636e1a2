#pragma once

#include <cstddef>
#include <cstdint>

#include "extensions/fft/kind.h"
#include "tenfold/extension.h"

namespace tenfold::fft {

/// All that a plan for one axis depends on.
struct AxisProblem {
  Kind kind;
  /// Of the real side, if there is one.
  std::int64_t length;
  bool is_forward;
  bool is_double;
  /// Whether vectors run along each line, which is then contiguous, or hold a line in each lane.
  bool is_by_line;
};

/// Arrays of shape [outer, length, inner], whose lines run along the middle axis. `inner` is 1 if
/// either is real. They may be the same array only if the plan is complex and not by line.
struct AxisPass {
  const void* input;
  void* output;
  std::int64_t outer;
  std::int64_t inner;
  double scale;
};

/// The transform of every line along one axis. The bits of a line's result depend on neither the
/// other lines nor the number of threads.
class AxisPlan {
 public:
  virtual ~AxisPlan() = default;

  virtual std::size_t bytes() const = 0;
  virtual void run(const AxisPass& pass, const CpuKernelContext& context) const = 0;
};

/// A plan by line needs at least this many complex numbers to fill its vectors.
inline constexpr std::int64_t shortest_by_line = 64;

// Each gives a plan that the caller owns.
namespace baseline {
AxisPlan* new_plan(const AxisProblem& problem);
}
namespace avx2 {
AxisPlan* new_plan(const AxisProblem& problem);
}

}  // namespace tenfold::fft
