#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/src/core/sizes.h"
#include "runtime/src/gpu/work.h"

// What a KernelStep runs on a GPU, at every size. Its Dims are in the symbols of `step_symbol`.

namespace tenfold::gpu {

struct SizedPlace {
  int buffer = 0;
  Dim offset = 0;
};

/// A Launch whose numbers may depend on sizes.
struct SizedLaunch {
  CodeRef code;
  std::array<Dim, 3> grid = {1, 1, 1};
  std::array<std::uint32_t, 3> block = {1, 1, 1};
  std::vector<SizedPlace> pointers = {};
  /// The members of the kernel's struct, each an int64.
  std::vector<Dim> parameters = {};
};

struct KernelVariant {
  /// It is right only where these hold.
  std::vector<Constraint> guards = {};
  std::vector<SizedLaunch> launches = {};
  Dim workspace_bytes = 0;
};

struct FusedKernel {
  /// The first whose guards hold is run. The last has none.
  std::vector<KernelVariant> variants;
};

/// For the values of a KernelStep's sizes.
Work work_for(const FusedKernel& kernel, std::span<const std::int64_t> sizes);

}  // namespace tenfold::gpu
