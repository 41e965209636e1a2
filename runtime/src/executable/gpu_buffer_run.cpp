#include <algorithm>
#include <utility>

#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/buffer_run.h"
#include "runtime/src/executable/prepared.h"
#include "runtime/src/memory/queued_memory.h"
#include "tenfold/creation.h"

namespace tenfold {
namespace {

/// The caller's memory as a tensor, which is let go of with no wait for the GPU.
Tensor tensor_over(const void* data, const TensorType& type) {
  return borrow(data, type.dtype, type.shape, dense_strides(type.shape), type.device,
                queued_memory_owner());
}

/// Intermediates come from the device's pool, in stream order, as they do for a call on tensors.
class GpuBufferRun final : public BufferRun {
 public:
  GpuBufferRun(const LoadedExecutable& executable, const SizeValues& sizes)
      : BufferRun([](BufferRun& run, Inputs inputs, Outputs outputs) {
          static_cast<GpuBufferRun&>(run).call(inputs, outputs);
        }),
        program_(executable.program_for(sizes)),
        device_(executable.data().device),
        inputs_(types_at(executable.data().inputs, sizes)),
        outputs_(types_at(executable.data().outputs, sizes)),
        checks_(inputs_, outputs_, executable.data().donated) {}

  std::size_t bytes() const override { return 0; }
  void place(std::byte* /*memory*/, bool /*is_callers*/) override {}

  void call(Inputs inputs, Outputs outputs) {
    checks_(inputs, outputs);
    const LinkedProgram& linked = program_->linked();
    std::vector<Tensor> destinations(outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // Borrowing checks that the address is the device's.
      Tensor output = tensor_over(outputs[i].data, outputs_[i]);
      if (linked.is_direct(i) && outputs_[i].device == device_) destinations[i] = std::move(output);
    }
    std::vector<Tensor> arguments(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      arguments[i] = tensor_over(inputs[i].data, inputs_[i]);
      const int output = checks_.output_over(i);
      if (output == BufferChecks::no_output || !destinations[output].defined()) continue;
      if (!std::ranges::binary_search(linked.overwrites(), std::pair<int, int>(i, output))) {
        arguments[i] = copy_of(arguments[i]);
      }
    }
    // A result that is an argument comes back as a copy, so these cannot spoil each other.
    const std::vector<Tensor> results = execute(*program_, arguments, destinations);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (destinations[i].defined()) continue;
      transfer_array(results[i].device(), array_of(results[i], "run"), outputs_[i].device,
                     static_cast<std::byte*>(outputs[i].data));
    }
  }

 private:
  LoadedExecutable::ProgramRef program_;
  Device device_;
  std::vector<TensorType> inputs_;
  std::vector<TensorType> outputs_;
  BufferChecks checks_;
};

}  // namespace

std::unique_ptr<BufferRun> gpu_buffer_run(const LoadedExecutable& executable,
                                          const SizeValues& sizes) {
  return std::make_unique<GpuBufferRun>(executable, sizes);
}

}  // namespace tenfold
