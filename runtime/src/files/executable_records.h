#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/src/executable/executable_data.h"
#include "runtime/src/files/archive.h"
#include "runtime/src/files/saved_planner.h"
#include "runtime/src/files/targets.h"

// The file of an Executable. Its root record lists targets, each of which is a piece of its own, so
// a reader passes over those that it does not run, whether or not it knows them.

namespace tenfold {

/// Machine code for the CPU, which may rely on what lasting_convention.h lists.
struct SavedKernel {
  /// A shared library. Several kernels may lie in one.
  Pool::Piece library = {};
  std::string symbol = {};
  ScratchNeed scratch = {};
};

/// A function as it runs on one target. Every GPU in it is cuda:0.
struct SavedFunction {
  /// With no `device`, no `origin` and no loaded kernels.
  ExecutableData data = {};
  /// For each phase.
  std::vector<std::vector<SavedKernel>> kernels = {};
  gpu::PlannedWorks works = {};
};

/// A target's piece holds this, and then a list with a cubin for each code of its CodeTable.
void transcribe(Archive& archive, SavedFunction& function);

struct SavedTarget {
  TargetName target = {};
  /// The version of the conventions that its machine code keeps.
  int convention = 0;
  Pool::Piece function = {};
};

struct ExecutableRoot {
  std::vector<SavedTarget> targets = {};
  /// Whether the function was traced with tensors on a GPU.
  bool prefers_gpu = false;
  /// How a language binding nests the inputs and outputs. It may be empty.
  std::string trees = {};
};

void transcribe(Archive& archive, ExecutableRoot& root);

}  // namespace tenfold
