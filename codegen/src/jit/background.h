#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/src/executable/loaded_kernel.h"
#include "runtime/src/gpu/compiler.h"

namespace tenfold {

/// The machine code of one plan.
struct MachineCode {
  /// For each phase.
  std::vector<LoadedKernels> kernels = {};
  /// They are in the kernel cache, where the program finds them.
  std::vector<gpu::FunctionRef> gpu_functions = {};
};

/// A compile that waits its turn on the process's one background thread. It is never begun if all
/// handles to it go first, and a forked child does it again.
class BackgroundCompile {
 public:
  /// It may be destroyed on that thread, so it must hold nothing of the host's.
  using Work = std::function<MachineCode()>;

  /// Where no thread may be started, this does the work before it returns.
  static std::shared_ptr<BackgroundCompile> start(Work work);

  explicit BackgroundCompile(Work work) : work_(std::move(work)) {}

  bool is_done() const;
  /// Once it is done. Throws what the work threw.
  const MachineCode& result() const;

 private:
  friend class BackgroundQueue;

  Work work_;
  MachineCode result_;
  std::exception_ptr error_;
  std::atomic<bool> is_done_ = false;
};

}  // namespace tenfold
