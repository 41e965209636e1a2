#pragma once

#include <span>
#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/executable/executable.h"
#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {

/// What one step of a plan stands for.
struct StepSummary {
  /// Ascending. A cheap node may belong to several steps.
  std::vector<NodeId> nodes = {};
  double flops = 0;
  double bytes = 0;
};

/// All that a back end needs to turn a graph into an Executable.
struct Plan {
  Program program;
  /// What the program's KernelSteps run. No two are equal.
  std::vector<CpuKernel> kernels;
  /// One for each step.
  std::vector<StepSummary> summaries;
};

/// Plans an optimised graph of static shapes. `input_strides` are as for `place_values`.
Plan schedule(const Graph& graph, const CpuTarget& target,
              std::span<const Strides> input_strides = {});

}  // namespace tenfold
