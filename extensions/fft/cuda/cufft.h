#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "extensions/fft/kind.h"
#include "tenfold/extension.h"

namespace tenfold::fft {

/// A batch of transforms over one to three neighbouring axes, none of length 1.
struct CufftProblem {
  Kind kind;
  bool is_double;
  std::vector<std::int64_t> lengths;
  std::int64_t batch;
  /// The steps between the elements of an item and between items, if the kind is complex. Real
  /// transforms take dense items in a row.
  std::int64_t stride = 1;
  std::int64_t distance = 0;
};

/// Queues it, with a plan from the cache. Both arrays are aligned as complex numbers are, and may
/// be the same if the kind is complex. A real transform ignores `is_forward`: it is forward from
/// real numbers and inverse to them, and then it overwrites its input.
void run_cufft(const CufftProblem& problem, bool is_forward, const void* input, void* output,
               std::span<std::byte> work_area, const CudaKernelContext& context);

}  // namespace tenfold::fft
