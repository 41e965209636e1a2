#include <algorithm>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/gpu_run.h"
#include "runtime/src/executable/gpu_steps.h"
#include "runtime/src/executable/prepared.h"
#include "runtime/src/gpu/workspace.h"

namespace tenfold {
namespace {

/// Arguments of up to this size are gathered on the host, and uploaded together.
constexpr std::int64_t small_argument_bytes = 4096;

std::int64_t aligned(std::int64_t bytes) {
  return (bytes + gpu_alignment - 1) / gpu_alignment * gpu_alignment;
}

/// Whether `x` must be uploaded for a program on `device`.
bool is_on_host(const Tensor& x, Device device) {
  const Device its = type_of(x).device;
  if (!its.is_cpu() && its != device) {
    fail<DeviceError>("jit: a program that runs on {} cannot use a tensor on {}; move it with to()",
                      device, its);
  }
  return its.is_cpu();
}

/// The bytes of a tensor that is dense in some order of its axes, moved between the CPU and a GPU.
Tensor transferred(const Tensor& x, Device to) {
  const TensorImpl& source = TensorImpl::of(x);
  Tensor moved = allocate_tensor({source.type.dtype, source.type.shape, to});
  TensorImpl& destination = TensorImpl::of(moved);
  destination.strides = source.strides;
  const auto bytes = static_cast<std::size_t>(byte_count(source.type));
  if (to.is_cpu()) {
    gpu::download(source.type.device, source.data, destination.data, bytes);
  } else {
    gpu::upload(to, source.data, destination.data, bytes);
  }
  return moved;
}

}  // namespace

std::vector<Tensor> constants_on(Device device, std::vector<Tensor> constants) {
  for (Tensor& constant : constants) {
    if (is_on_host(constant, device)) constant = transferred(constant, device);
  }
  return constants;
}

class LoadedProgram::Prepared::ForGpu final : public Prepared {
 public:
  ForGpu(Program program, std::vector<gpu::Work> kernels, Device device,
         std::vector<Device> result_devices, std::vector<Tensor> constants,
         const gpu::Planner& planner)
      : Prepared(std::move(program)),
        device_(device),
        result_devices_(std::move(result_devices)),
        works_(gpu::target_of(device), planner, std::move(kernels)),
        constants_(constants.empty() ? constants_on(device, program_.constants)
                                     : std::move(constants)),
        linked_({program_, constants_, nullptr, &works_}),
        workspace_offset_(aligned(program_.arena_bytes.value())),
        answers_offset_(workspace_offset_ + aligned(works_.workspace_bytes())),
        uploads_offset_(answers_offset_ + works_.answer_bytes()) {
    ensure(result_devices_.size() == program_.results.size(), "each result has a device");
    works_.load(device);
  }

  const LinkedProgram& linked() const override { return linked_; }

  std::vector<Tensor> run(std::span<const Tensor> arguments,
                          std::span<const Tensor> destinations) const override {
    gpu::Backend& backend = gpu::backend(device_);
    const gpu::Workspace memory(device_, uploads_offset_ + bytes_to_upload(arguments));
    std::byte* const arena = memory.data();
    GpuRun call(backend, replays_, arena + workspace_offset_, arena + answers_offset_);
    std::vector<std::byte*> slots = linked_.linkage().initial_slots;
    Frame frame{slots.data(), nullptr, nullptr, 1, &call};

    place_arguments(arguments, arena + uploads_offset_, frame);
    std::vector<Tensor> results = linked_.make_results(arguments, destinations, device_, frame);
    linked_.main().place(frame, arena);
    linked_.main().run(frame);
    call.submit();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!has_destination(destinations, i)) results[i] = delivered(std::move(results[i]), i);
    }
    return results;
  }

 private:
  std::int64_t bytes_to_upload(std::span<const Tensor> arguments) const {
    std::int64_t bytes = 0;
    for (const auto& [slot, number] : linked_.arguments()) {
      const Tensor& argument = arguments[number];
      if (is_on_host(argument, device_)) bytes += aligned(byte_count(type_of(argument)));
    }
    return bytes;
  }

  /// Those on the host go to `room`: the large ones first, and then the small ones.
  void place_arguments(std::span<const Tensor> arguments, std::byte* room, Frame& frame) const {
    std::vector<std::pair<Slot, std::size_t>> small;
    std::vector<std::byte> gathered;
    for (const auto& [slot, number] : linked_.arguments()) {
      const TensorImpl& argument = TensorImpl::of(arguments[number]);
      if (!argument.type.device.is_cpu()) {
        frame.slots[slot] = argument.data;
      } else if (const std::int64_t bytes = byte_count(argument.type);
                 bytes > small_argument_bytes) {
        gpu::upload(device_, argument.data, room, static_cast<std::size_t>(bytes));
        frame.slots[slot] = std::exchange(room, room + aligned(bytes));
      } else {
        gathered.resize(aligned(std::ssize(gathered)));
        small.emplace_back(slot, gathered.size());
        gathered.insert(gathered.end(), argument.data, argument.data + bytes);
      }
    }
    for (const auto& [slot, offset] : small) frame.slots[slot] = room + offset;
    gpu::upload(device_, gathered.data(), room, gathered.size());
  }

  Tensor delivered(Tensor whole, std::size_t result) const {
    const BufferView& view = program_.results[result];
    const Buffer& buffer = program_.buffers[view.buffer];
    const Device wanted = result_devices_[result];
    // A constant that the host still has need not be waited for.
    if (wanted.is_cpu() && buffer.home == Buffer::Home::Constant) {
      whole = program_.constants[buffer.place.value()];
    }
    if (type_of(whole).device != wanted) whole = transferred(whole, wanted);
    return as_viewed(std::move(whole), view);
  }

  Device device_;
  std::vector<Device> result_devices_;
  GpuLinkage works_;
  std::vector<Tensor> constants_;
  LinkedProgram linked_;
  // A call has one allocation, in which these follow the arena.
  std::int64_t workspace_offset_;
  std::int64_t answers_offset_;
  std::int64_t uploads_offset_;
  /// Last, so that it goes before the works that it refers to.
  mutable gpu::Replays replays_;
};

LoadedProgram::LoadedProgram(Program program, std::vector<gpu::Work> kernels, Device device,
                             std::vector<Device> result_devices, std::vector<Tensor> constants,
                             const gpu::Planner& planner) {
  const DefaultFloatMode mode;
  prepared_ = std::make_shared<const Prepared::ForGpu>(std::move(program), std::move(kernels),
                                                       device, std::move(result_devices),
                                                       std::move(constants), planner);
}

}  // namespace tenfold
