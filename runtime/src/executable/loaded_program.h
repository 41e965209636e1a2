#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/src/executable/loaded_kernel.h"
#include "runtime/src/executable/program.h"
#include "runtime/src/gpu/work.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// A program that is ready to run: all that does not depend on the arguments is worked out.
class LoadedProgram {
 public:
  LoadedProgram(Program program, LoadedKernels kernels);
  /// A program for a GPU, with the work of each KernelStep's kernel. Its buffers lie on `device`,
  /// whatever their types say, and its library steps have no workspace. Arguments and constants
  /// that are on the CPU are uploaded. Each result goes to its entry of `result_devices`, which is
  /// `device` or the CPU.
  LoadedProgram(Program program, std::vector<gpu::Work> kernels, Device device,
             std::vector<Device> result_devices);

  const Program& program() const;

  /// Runs the steps in one freshly allocated arena, so any number of threads may do so at once.
  /// The arguments must be concrete, and have the types and strides that were compiled for.
  friend std::vector<Tensor> execute(const LoadedProgram& executable,
                                     std::span<const Tensor> arguments);

 private:
  class Prepared;

  std::shared_ptr<const Prepared> prepared_;
};

}  // namespace tenfold
