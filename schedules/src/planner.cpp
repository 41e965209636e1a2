#include "schedules/src/planner.h"

#include "runtime/src/core/fail.h"

namespace tenfold {

BufferId Draft::new_buffer(Buffer buffer) {
  block.buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(block.buffers.size()) - 1;
}

BufferId Draft::new_workspace(std::int64_t bytes, BufferUse& use) {
  if (bytes == 0) return -1;
  return use.writes.emplace_back(new_buffer({.type = {bool_, {bytes}}}));
}

void Draft::add(Step step, BufferUse use, StepSummary summary) {
  block.steps.push_back(std::move(step));
  uses.push_back(std::move(use));
  summaries.push_back(std::move(summary));
}

bool Draft::is_whole(const BufferView& view) const {
  return view.layout.offset == 0 && is_contiguous(view.shape, view.layout) &&
         element_count(view.shape) == element_count(block.buffers[view.buffer].type.shape);
}

Plan Planner::plan_outermost(const Graph& graph, const Boundary& boundary) && {
  Draft draft;
  plan_block(graph, boundary, draft);
  static_cast<StepBlock&>(plan_.program) = std::move(draft.block);
  plan_.program.is_for_gpu = is_for_gpu();
  plan_.summaries = std::move(draft.summaries);
  return std::move(plan_);
}

const NestedBlock& Planner::plan_nested(const Graph& graph, const Boundary& boundary) {
  std::pair key{&graph, std::string()};
  for (const Layout& layout : boundary.inputs) key.second += fmt::format("{}", layout.strides);
  if (const auto found = nested_.find(key); found != nested_.end()) return found->second;

  Draft draft;
  Overwrites overwrites = plan_block(graph, boundary, draft);
  const auto id = static_cast<BlockId>(plan_.blocks.size());
  plan_.program.blocks.push_back(std::move(draft.block));
  plan_.blocks.push_back({&graph, std::move(draft.summaries)});
  return nested_.emplace(std::move(key), NestedBlock{id, std::move(overwrites)}).first->second;
}

int Planner::add_kernel(Kernel kernel) {
  const auto [known, is_new] =
      kernel_numbers_.try_emplace(to_string(kernel), static_cast<int>(kernel_numbers_.size()));
  if (!is_new) return known->second;
  if (is_for_gpu()) {
    plan_.gpu_kernels.push_back(
        gpu::schedule_for_gpu(std::move(kernel), std::get<gpu::Target>(target_)));
  } else {
    plan_.kernels.push_back(schedule_for_cpu(std::move(kernel), std::get<CpuTarget>(target_)));
  }
  return known->second;
}

const Kernel& Planner::kernel(int number) const {
  return is_for_gpu() ? plan_.gpu_kernels[number].kernel : plan_.kernels[number].kernel;
}

bool Planner::can_overwrite(int number, int input) const {
  return is_for_gpu() ? gpu::can_overwrite(plan_.gpu_kernels[number], input)
                      : tenfold::can_overwrite(plan_.kernels[number], input);
}

int Planner::add_constant(Tensor value) {
  plan_.program.constants.push_back(std::move(value));
  return static_cast<int>(plan_.program.constants.size()) - 1;
}

}  // namespace tenfold
