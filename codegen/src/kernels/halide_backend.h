#pragma once

#include <string>

#include "runtime/src/executable/loaded_kernel.h"
#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {

/// The symbol of the KernelFunction in an object file.
inline constexpr const char* kernel_symbol = "tenfold_kernel";

struct KernelListing {
  std::string source;
  ScratchNeed scratch;
};

/// What libtenfold_halide offers. Any thread may call it.
struct HalideBackend {
  /// The loops that Halide makes of a kernel. No machine code is generated.
  KernelListing (*list)(const CpuKernel& kernel);
  ScratchNeed (*write_object)(const CpuKernel& kernel, const std::string& path);
  /// Slower to start than an object file, but needs neither a linker nor a folder.
  LoadedKernel (*compile_in_memory)(const CpuKernel& kernel);
};

/// Opens the back end at first use, so that a program which never compiles never loads Halide.
/// Throws UnsupportedError if it is missing.
const HalideBackend& halide_backend();

extern "C" const HalideBackend* tenfold_halide_backend();

}  // namespace tenfold
