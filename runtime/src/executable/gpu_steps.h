#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "runtime/src/executable/routine.h"
#include "runtime/src/gpu/tasks.h"

namespace tenfold {

/// Each part of a call's memory on a GPU starts at a multiple of this.
inline constexpr std::int64_t gpu_alignment = 256;

/// All the work that one program can give a GPU, which is planned as its routines are made.
class GpuLinkage {
 public:
  /// `planner` must last until `load` has returned.
  GpuLinkage(const gpu::Target& target, const gpu::Planner& planner,
             std::vector<gpu::Work> kernels);

  const gpu::Target& target() const { return target_; }
  const gpu::Planner& planner() const { return planner_; }

  // The work that these give can run once `load` has been called.
  const gpu::LoadedWork& kernel(int number) const { return works_[number]; }
  const gpu::LoadedWork& keep(gpu::Work work);

  /// The offset, in `GpuRun::answers`, of room for the result of one loop's condition.
  std::int64_t new_answer();

  /// Compiles every code at once.
  void load(Device device);

  std::int64_t workspace_bytes() const { return workspace_bytes_; }
  std::int64_t answer_bytes() const { return answer_bytes_; }

 private:
  gpu::Target target_;
  const gpu::Planner& planner_;
  std::deque<gpu::LoadedWork> works_;
  std::int64_t workspace_bytes_ = 0;
  std::int64_t answer_bytes_ = 0;
};

InstructionRef prepare_for_gpu(const KernelStep& step, const Routine& routine, GpuLinkage& linkage);
InstructionRef prepare_for_gpu(const LibraryStep& step, const Routine& routine,
                               GpuLinkage& linkage);
InstructionRef prepare_for_gpu(const CopyStep& step, const Routine& routine, GpuLinkage& linkage);

}  // namespace tenfold
