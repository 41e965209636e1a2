#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/src/generated_calls/kernel_convention.h"

namespace tenfold {

/// A generated kernel, ready to call.
struct LoadedKernel {
  KernelFunction function = nullptr;
  /// Of a kernel that takes no sizes.
  ScratchNeed scratch = {};
  /// Keeps the machine code mapped.
  std::shared_ptr<const void> code = {};

  ScratchNeed scratch_for(std::span<const std::int64_t> sizes) const {
    ScratchNeed need = scratch;
    void* const answer = &need;
    if (!sizes.empty()) function(nullptr, &answer, sizes.data());
    return need;
  }
};

using LoadedKernels = std::vector<std::shared_ptr<const LoadedKernel>>;

}  // namespace tenfold
