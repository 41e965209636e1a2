#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/src/core/sizes.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/executable/loaded_kernel.h"
#include "runtime/src/executable/program.h"
#include "runtime/src/gpu/fused_kernel.h"
#include "runtime/src/gpu/planner.h"
#include "tenfold/executable.h"

namespace tenfold {

/// What the layers above keep with an Executable, such as its graph and the structure of its trees.
class ExecutableOrigin {
 public:
  virtual ~ExecutableOrigin() = default;

  /// Serves a call under a transform, or with an argument on the tape, once the arguments are known
  /// to have the inputs' dtypes and ranks. Unless it is overridden, it throws UnsupportedError.
  virtual std::vector<Tensor> call_transformed(std::span<const Tensor> arguments) const;
};

/// How a phase meets the others. The first takes the inputs, and has only `reads`. The results of
/// the last are the outputs.
struct PhaseLinks {
  /// Numbers of values, which are the inputs and then each phase's results but for its `reads`.
  std::vector<int> arguments = {};
  std::vector<TensorType> argument_types = {};
  /// All that it uses, and what must hold once they have values.
  std::vector<Dim> symbols = {};
  std::vector<Constraint> constraints = {};
  /// The symbols whose values are its last results.
  std::vector<Dim> reads = {};
};

/// A Program with its kernels, in the list for the device that runs it.
struct Phase {
  Program program;
  LoadedKernels kernels = {};
  std::vector<gpu::FusedKernel> gpu_kernels = {};
  PhaseLinks links = {};
};

/// An Executable as plain data, which `compile` makes and a file holds.
struct ExecutableData {
  /// Their devices say where arguments and results lie: on `device`, or on the CPU.
  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;
  /// The graph's.
  std::vector<Constraint> constraints = {};
  /// Numbers of inputs, ascending.
  std::vector<int> donated = {};
  Device device = {};
  /// There is one, unless sizes depend on data: then a phase ends where the next needs a size.
  std::vector<Phase> phases = {};
  /// It may be null.
  std::shared_ptr<const ExecutableOrigin> origin = {};
  /// What links it for a GPU. With none, the compiler does.
  std::shared_ptr<const gpu::Planner> gpu_planner = {};
};

/// The program must be for row-major arguments. Throws ShapeError if the inputs' shapes do not
/// determine every symbol.
Executable make_executable(ExecutableData data);

const ExecutableData& data_of(const Executable& executable);

/// The call with none of the checks and copies of `Executable::operator()`, for a caller that has
/// made them. Only the shapes are checked. The arguments must be concrete, and have the inputs'
/// dtypes and ranks and the order of axes that the program is for, which may be any.
std::vector<Tensor> execute(const Executable& executable, std::span<const Tensor> arguments);

/// The same, but a result may take the memory of a donated argument that has no other handle.
std::vector<Tensor> execute_donating(const Executable& executable,
                                     std::span<const Tensor> arguments);

}  // namespace tenfold
