#pragma once

#include <span>
#include <variant>
#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/executable/program.h"
#include "schedules/src/cpu/cpu_kernel.h"
#include "schedules/src/gpu/gpu_kernel.h"

namespace tenfold {

/// What one step of a plan stands for. The figures leave out the blocks that the step runs.
struct StepSummary {
  /// Ascending. A cheap node may belong to several steps.
  std::vector<NodeId> nodes = {};
  double flops = 0;
  double bytes = 0;
};

/// What a nested block stands for.
struct BlockSummary {
  /// It belongs to a call in the graph that was planned.
  const Graph* graph = nullptr;
  std::vector<StepSummary> steps = {};
};

/// All that a back end needs to turn a graph into an Executable.
struct Plan {
  Program program;
  /// What the KernelSteps of all the program's blocks run, in the list for the target. No two are
  /// equal.
  std::vector<CpuKernel> kernels;
  std::vector<gpu::GpuKernel> gpu_kernels;
  /// One for each step of the outermost block.
  std::vector<StepSummary> summaries;
  /// One for each nested block.
  std::vector<BlockSummary> blocks;
};

using AnyTarget = std::variant<CpuTarget, gpu::Target>;

struct ScheduleOptions {
  /// Those of dense arrays, for each input. If there are none, the inputs are contiguous.
  std::vector<Shape> input_strides = {};
  /// The inputs whose memory a result may take; see `Program::overwrites`.
  std::vector<int> donated = {};
  /// If false, every step is precompiled, so the program can run with nothing compiled.
  bool generates_kernels = true;
};

/// Plans an optimised graph. If it has symbols, the plan is right at every size that meets its
/// constraints, and is made for its hints.
Plan schedule(const Graph& graph, const AnyTarget& target, const ScheduleOptions& options = {});

}  // namespace tenfold
