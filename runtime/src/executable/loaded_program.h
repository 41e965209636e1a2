#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/src/executable/loaded_kernel.h"
#include "runtime/src/executable/program.h"
#include "runtime/src/gpu/planner.h"
#include "tenfold/tensor.h"

namespace tenfold {

class LinkedProgram;

/// A program that is ready to run: all that does not depend on the arguments is worked out.
class LoadedProgram {
 public:
  LoadedProgram(Program program, LoadedKernels kernels);
  /// A program for a GPU, with the work of each KernelStep's kernel. Its buffers lie on `device`,
  /// whatever their types say, and its library steps have no workspace. Arguments and constants
  /// that are on the CPU are uploaded, unless `constants` has all of the latter on `device`
  /// already. Each result goes to its entry of `result_devices`, which is `device` or the CPU.
  LoadedProgram(Program program, std::vector<gpu::Work> kernels, Device device,
                std::vector<Device> result_devices, std::vector<Tensor> constants = {},
                const gpu::Planner& planner = {});

  const Program& program() const;
  const LinkedProgram& linked() const;

 private:
  friend std::vector<Tensor> execute(const LoadedProgram& loaded, std::span<const Tensor> arguments,
                                     std::span<const Tensor> destinations);
  class Prepared;

  std::shared_ptr<const Prepared> prepared_;
};

/// Runs the steps in one freshly allocated arena, so any number of threads may do so at once. The
/// arguments must be concrete, and have the types and strides that were compiled for.
/// `destinations` is empty, or has an entry for each result. One that is defined is filled and
/// becomes that result, which must be `LinkedProgram::is_direct` and stay on the program's device.
std::vector<Tensor> execute(const LoadedProgram& loaded, std::span<const Tensor> arguments,
                            std::span<const Tensor> destinations = {});

/// Copies, on a GPU, of those constants that are not there yet.
std::vector<Tensor> constants_on(Device device, std::vector<Tensor> constants);

}  // namespace tenfold
