#pragma once

#include <string>
#include <vector>

#include "tenfold/executable.h"
#include "tenfold/traced_graph.h"

namespace tenfold {

struct SaveExecutableOptions {
  /// What to make machine code for: "baseline", "avx2", "avx512", and CUDA architectures such as
  /// "sm_90". This machine need not run them. By default, all three for a function on the CPU, and
  /// its GPU's architecture for one on a GPU.
  std::vector<std::string> targets = {};
};

/// Compiles the function for each target, and writes the file that `load_executable` reads, whole
/// or not at all. On a CUDA target, a function that was traced on the CPU takes and gives tensors
/// on the GPU; on a CPU target, all tensors are on the CPU.
///
/// Throws FileError if the file cannot be written, and UnsupportedError if there is no linker, or
/// for an Executable that was itself loaded.
void save_executable(const std::string& path, const Executable& executable,
                     const SaveExecutableOptions& options = {});

/// The same, with nothing compiled but for the targets.
void save_executable(const std::string& path, const TracedGraph& graph,
                     const SaveExecutableOptions& options = {});

}  // namespace tenfold
