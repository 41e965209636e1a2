#include "runtime/src/executable/routine.h"

#include <algorithm>
#include <variant>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/gpu_steps.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {
namespace {

class KernelCall final : public Instruction {
 public:
  KernelCall(KernelFunction function, const ScratchNeed& scratch, std::vector<Slot> buffers,
             std::vector<std::int64_t> sizes)
      : function_(function),
        scratch_stride_(scratch.for_each_worker ? scratch.bytes : 0),
        buffers_(std::move(buffers)),
        sizes_(std::move(sizes)) {}

  void run(Frame& frame) const override {
    std::byte** next = frame.kernel_buffers;
    std::byte* const* const slots = frame.slots;
    for (const Slot slot : buffers_) *next++ = slots[slot];
    const KernelContext context{frame.scratch, scratch_stride_, frame.workers};
    const std::int32_t error =
        function_(&context, reinterpret_cast<void* const*>(frame.kernel_buffers), sizes_.data());
    if (context.failure) std::rethrow_exception(context.failure);
    ensure(error == 0, "a kernel fails only by an exception in a parallel loop");
  }

 private:
  KernelFunction function_;
  std::int64_t scratch_stride_;
  std::vector<Slot> buffers_;
  std::vector<std::int64_t> sizes_;
};

InstructionRef prepare(const KernelStep& step, const Routine& routine, Linkage& linkage) {
  std::vector<Slot> buffers;
  buffers.reserve(step.buffers.size());
  for (const BufferId buffer : step.buffers) buffers.push_back(routine.slot(buffer));
  linkage.most_kernel_buffers = std::max(linkage.most_kernel_buffers, buffers.size());
  std::vector<std::int64_t> sizes;
  sizes.reserve(step.sizes.size());
  for (const Dim size : step.sizes) sizes.push_back(size.value());
  const LoadedKernel& kernel = *(*linkage.kernels)[step.kernel];
  const ScratchNeed scratch = kernel.scratch_for(sizes);
  linkage.scratch.include(scratch);
  return std::make_unique<KernelCall>(kernel.function, scratch, std::move(buffers),
                                      std::move(sizes));
}

template <class Kind>
InstructionRef prepare_for_device(const Kind& step, const Routine& routine, Linkage& linkage) {
  if constexpr (requires { prepare_for_gpu(step, routine, *linkage.gpu); }) {
    if (linkage.gpu != nullptr) return prepare_for_gpu(step, routine, *linkage.gpu);
  }
  return prepare(step, routine, linkage);
}

Slot new_slot(Linkage& linkage, std::byte* address = nullptr) {
  linkage.initial_slots.push_back(address);
  return static_cast<Slot>(linkage.initial_slots.size()) - 1;
}

}  // namespace

Routine::Routine(const StepBlock& block, Linkage& linkage)
    : program_(linkage.program),
      block_(block),
      slots_(block.buffers.size()),
      arena_slot_(new_slot(linkage)) {
  for (std::size_t id = 0; id < slots_.size(); ++id) {
    const Buffer& buffer = block.buffers[id];
    const std::int64_t place = buffer.place.value();
    if (buffer.home == Buffer::Home::InResult || buffer.home == Buffer::Home::InArena) continue;
    const bool is_constant = buffer.home == Buffer::Home::Constant;
    slots_[id] =
        new_slot(linkage, is_constant ? TensorImpl::of(linkage.constants[place]).data : nullptr);
    if (buffer.home == Buffer::Home::Arena) in_arena_.push_back({slots_[id], place});
  }
  for (std::size_t id = 0; id < slots_.size(); ++id) {
    const Buffer& buffer = block.buffers[id];
    if (buffer.home == Buffer::Home::InResult || buffer.home == Buffer::Home::InArena)
      slots_[id] = slots_[buffer.place.value()];
  }
  for (const Step& step : block.steps) {
    instructions_.push_back(std::visit(
        [&](const auto& held) { return prepare_for_device(held, *this, linkage); }, step));
  }
}

void Routine::run_interruptibly(Frame& frame) const {
  for (std::size_t step = 1; step <= instructions_.size(); ++step) {
    instructions_[step - 1]->run(frame);
    if (step % steps_between_interrupts == 0) check_interrupt();
  }
}

SlotArray Routine::array(const BufferView& view) const {
  const DType dtype = block_.buffers[view.buffer].type.dtype;
  Layout layout = view.layout.fixed();
  return {{slot(view.buffer), layout.offset * static_cast<std::int64_t>(itemsize(dtype))},
          {nullptr, dtype, view.shape, strides_.emplace_back(std::move(layout.strides))}};
}

std::vector<SlotArray> Routine::arrays(const std::vector<BufferView>& views) const {
  std::vector<SlotArray> all;
  all.reserve(views.size());
  for (const BufferView& view : views) all.push_back(array(view));
  return all;
}

}  // namespace tenfold
