#pragma once

#include <span>
#include <vector>

#include "runtime/src/executable/program.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold {

KernelLabel label_of(const Kernel& kernel);

struct LabelledPart {
  const Kernel* kernel = nullptr;
  /// The step's number for each of the kernel's buffers.
  std::vector<int> buffers;
};

/// The label of a step that runs several kernels, and whose first buffers are its `inputs`.
KernelLabel label_of(std::span<const LabelledPart> parts, int inputs);

}  // namespace tenfold
