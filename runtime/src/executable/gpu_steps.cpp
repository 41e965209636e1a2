#include "runtime/src/executable/gpu_steps.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/src/executable/gpu_run.h"
#include "runtime/src/executable/machines.h"
#include "tenfold/inline_vector.h"

namespace tenfold {
namespace {

class WorkCall final : public Instruction {
 public:
  WorkCall(const gpu::LoadedWork& work, std::vector<Address> buffers)
      : work_(work), buffers_(std::move(buffers)) {}

  void run(Frame& frame) const override {
    InlineVector<std::byte*> addresses;
    for (const Address& buffer : buffers_) addresses.push_back(buffer.in(frame));
    frame.gpu->add(work_, {addresses.data(), addresses.size()});
  }

 private:
  const gpu::LoadedWork& work_;
  std::vector<Address> buffers_;
};

class CopyCall final : public Instruction {
 public:
  CopyCall(const SlotArray& source, const SlotArray& destination, GpuLinkage& linkage)
      : source_(source.address),
        destination_(destination.address),
        copy_(source.outline, destination.outline, linkage) {}

  void run(Frame& frame) const override { copy_(frame, source_.in(frame), destination_.in(frame)); }

 private:
  Address source_;
  Address destination_;
  GpuMachine::Copy copy_;
};

}  // namespace

GpuLinkage::GpuLinkage(const gpu::Target& target, const gpu::Planner& planner,
                       std::vector<gpu::Work> kernels)
    : target_(target), planner_(planner) {
  for (gpu::Work& work : kernels) keep(std::move(work));
}

const gpu::LoadedWork& GpuLinkage::keep(gpu::Work work) {
  workspace_bytes_ = std::max(workspace_bytes_, work.workspace_bytes);
  gpu::LoadedWork& kept = works_.emplace_back(gpu::LoadedWork{std::move(work)});
  gpu::turn_copies_into_launches(kept, target_, planner_);
  return kept;
}

std::int64_t GpuLinkage::new_answer() {
  return std::exchange(answer_bytes_, answer_bytes_ + gpu_alignment);
}

void GpuLinkage::load(Device device) {
  std::vector<gpu::LoadedWork*> works;
  works.reserve(works_.size());
  for (gpu::LoadedWork& work : works_) works.push_back(&work);
  gpu::load(works, device, planner_);
}

InstructionRef prepare_for_gpu(const KernelStep& step, const Routine& routine,
                               GpuLinkage& linkage) {
  std::vector<Address> buffers;
  buffers.reserve(step.buffers.size());
  for (const BufferId buffer : step.buffers) buffers.push_back({routine.slot(buffer)});
  return std::make_unique<WorkCall>(linkage.kernel(step.kernel), std::move(buffers));
}

InstructionRef prepare_for_gpu(const LibraryStep& step, const Routine& routine,
                               GpuLinkage& linkage) {
  std::vector<Address> buffers;
  std::vector<ArrayRef> operands;
  for (const BufferView& view : step.operands) {
    const SlotArray operand = routine.array(view);
    buffers.push_back(operand.address);
    operands.push_back(operand.outline);
  }
  const SlotArray result = routine.array(step.result);
  buffers.push_back(result.address);
  gpu::Work work = linkage.planner().plan_primitive(
      {step.op, step.attributes, operands, result.outline}, linkage.target());
  return std::make_unique<WorkCall>(linkage.keep(std::move(work)), std::move(buffers));
}

InstructionRef prepare_for_gpu(const CopyStep& step, const Routine& routine, GpuLinkage& linkage) {
  return std::make_unique<CopyCall>(routine.array(step.source), routine.array(step.destination),
                                    linkage);
}

}  // namespace tenfold
