#include "runtime/src/executable/kernel_call.h"

#include <algorithm>
#include <exception>

#include "runtime/src/core/fail.h"

namespace tenfold {

KernelCall::KernelCall(const KernelStep& step, const Routine& routine, Linkage& linkage)
    : function_((*linkage.kernels)[step.kernel]->function) {
  buffers_.reserve(step.buffers.size());
  for (const BufferId buffer : step.buffers) buffers_.push_back(routine.slot(buffer));
  linkage.most_kernel_buffers = std::max(linkage.most_kernel_buffers, buffers_.size());
  sizes_.reserve(step.sizes.size());
  for (const Dim size : step.sizes) sizes_.push_back(size.value());
  const ScratchNeed scratch = (*linkage.kernels)[step.kernel]->scratch_for(sizes_);
  linkage.scratch.include(scratch);
  if (scratch.for_each_worker) scratch_stride_ = scratch.bytes;
}

void KernelCall::run(Frame& frame) const {
  std::byte** next = frame.kernel_buffers;
  std::byte* const* const slots = frame.slots;
  for (const Slot slot : buffers_) *next++ = slots[slot];
  bound_to(frame, frame.kernel_buffers)();
}

void KernelCall::rethrow_failure(const KernelContext& context) {
  ensure(context.failure != nullptr, "a kernel fails only by an exception in a parallel loop");
  std::rethrow_exception(std::exchange(context.failure, nullptr));
}

}  // namespace tenfold
