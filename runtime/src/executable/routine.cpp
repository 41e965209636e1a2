#include "runtime/src/executable/routine.h"

#include <variant>

#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/gpu_steps.h"
#include "runtime/src/executable/kernel_call.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {
namespace {

InstructionRef prepare(const KernelStep& step, const Routine& routine, Linkage& linkage) {
  return std::make_unique<KernelCall>(step, routine, linkage);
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
