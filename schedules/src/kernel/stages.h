#pragma once

#include <cstdint>
#include <vector>

#include "schedules/src/kernel/kernel.h"

namespace tenfold {

/// One pass over some of a kernel's loops. Between stages, values are kept rather than recomputed.
struct Stage {
  enum class Kind : std::uint8_t { Temporary, Reduction, Output };

  Kind kind = Kind::Output;
  /// The loops that its results depend on, and those that a Reduction runs over.
  LoopSet loops = 0;
  LoopSet reduced = 0;
  std::vector<ValueId> results = {};
  /// Of an Output stage: the kernel's output for each result. All have the same index.
  std::vector<int> outputs = {};
  /// What it computes for each iteration, in order, and what it takes from earlier stages.
  std::vector<ValueId> body = {};
  std::vector<ValueId> taken = {};

  LoopSet scope() const { return loops | reduced; }
};

/// Cuts a kernel into stages, each after those that it takes values from. Reductions that can share
/// a pass do. An expensive value gets a stage if it would otherwise be computed more than once.
/// So does each value in `kept`.
std::vector<Stage> find_stages(const Kernel& kernel, const std::vector<ValueId>& kept = {});

}  // namespace tenfold
