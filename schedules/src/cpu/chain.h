#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/src/executable/program.h"
#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {

/// Tiny kernels that are compiled as one function, which runs them in order.
///
/// Its buffers are numbered: first those that it only reads, then those that it writes for later
/// steps, and then the locals, which lie on its stack.
struct Chain {
  struct Link {
    CpuKernel scheduled;
    /// The chain's number for each of the kernel's inputs and outputs.
    std::vector<int> buffers;
  };

  struct Local {
    DType dtype = float64;
    std::int64_t count = 0;
  };

  int inputs = 0;
  int outputs = 0;
  std::vector<Local> locals = {};
  std::vector<Link> links = {};
};

std::string to_string(const Chain& chain);

KernelLabel label_of(const CpuKernel& scheduled);

}  // namespace tenfold
