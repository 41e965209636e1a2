#include "runtime/src/executable/routine.h"

#include <variant>

#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/executable/gpu_steps.h"
#include "runtime/src/executable/kernel_call.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"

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
      arena_slot_(new_slot(linkage)),
      is_long_(block.steps.size() > steps_between_interrupts || !block.forks.empty()) {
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
  scratch_stride_ = linkage.scratch.for_each_worker() / 64 * 64;
  concurrent_products_ = linkage.concurrent_products;
}

void Routine::run_long(Frame& frame) const {
  auto fork = block_.forks.begin();
  for (std::size_t step = 0; step < instructions_.size();) {
    if (fork != block_.forks.end() && fork->first_step == step) {
      const Fork& here = *fork++;
      if (frame.workers > 1 && frame.workers <= here.most_workers) {
        run_fork(here, frame);
        step = here.end_step;
        continue;
      }
    }
    instructions_[step]->run(frame);
    if (++step % steps_between_interrupts == 0) check_interrupt();
  }
}

void Routine::run_fork(const Fork& fork, Frame& frame) const {
  const auto run_steps = [&](const std::vector<std::size_t>& steps, Frame& own) {
    for (std::size_t i = 0; i < steps.size();) {
      instructions_[steps[i]]->run(own);
      if (++i % steps_between_interrupts == 0) check_interrupt();
    }
  };
  const auto run_branches = [&](std::int64_t begin, std::int64_t end, int worker) {
    Frame own{.slots = frame.slots,
              .kernel_buffers = nullptr,
              .scratch = frame.scratch + worker * scratch_stride_,
              .workers = 1,
              .never_allocates = frame.never_allocates};
    for (std::int64_t i = begin; i < end; ++i) run_steps(fork.branches[i], own);
  };
  parallel_for_workers(std::ssize(fork.branches), 1, std::min(frame.workers, concurrent_products_),
                       run_branches);
  run_steps(fork.rest, frame);
  check_interrupt();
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
