#include "schedules/src/planner.h"

#include "runtime/src/core/fail.h"
#include "schedules/src/kernel/label.h"
#include "schedules/src/kernel/split_edges.h"

namespace tenfold {
namespace {

/// The pairs of a donated argument and a result that could lie in its memory.
std::vector<std::pair<int, int>> find_overwrites(const Graph& graph, const Boundary& boundary,
                                                 const StepBlock& block,
                                                 const Overwrites& overwrites) {
  if (boundary.donated.empty()) return {};
  std::vector<BufferId> buffer_of(graph.input_count, -1);
  for (BufferId id = 0; id < std::ssize(block.buffers); ++id) {
    if (block.buffers[id].home == Buffer::Home::Argument)
      buffer_of[block.buffers[id].place.value()] = id;
  }
  std::vector<std::pair<int, int>> pairs;
  for (const int input : boundary.donated) {
    const BufferId argument = buffer_of[input];
    if (std::ranges::count(block.results, argument, &BufferView::buffer) != 0) continue;
    for (int result = 0; result < std::ssize(block.results); ++result) {
      const BufferId id = block.results[result].buffer;
      if (block.buffers[id].home == Buffer::Home::Result &&
          are_alike({.type = graph[input].type}, block.buffers[id]) &&
          (argument < 0 || overwrites.allows(argument, id))) {
        pairs.emplace_back(input, result);
      }
    }
  }
  return pairs;
}

}  // namespace

BufferId Draft::new_buffer(Buffer buffer) {
  block.buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(block.buffers.size()) - 1;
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
  const Overwrites overwrites = plan_block(graph, boundary, draft);
  plan_.program.overwrites = find_overwrites(graph, boundary, draft.block, overwrites);
  static_cast<StepBlock&>(plan_.program) = std::move(draft.block);
  plan_.program.is_for_gpu = is_for_gpu();
  plan_.summaries = std::move(draft.summaries);
  return std::move(plan_);
}

const NestedBlock& Planner::plan_nested(const Graph& graph, const Boundary& boundary) {
  std::pair key{&graph, std::string()};
  for (const DimLayout& layout : boundary.inputs) key.second += to_string(layout.strides);
  if (const auto found = nested_.find(key); found != nested_.end()) return found->second;

  Draft draft;
  Overwrites overwrites = plan_block(graph, boundary, draft);
  const auto id = static_cast<BlockId>(plan_.blocks.size());
  plan_.program.blocks.push_back(std::move(draft.block));
  plan_.blocks.push_back({&graph, std::move(draft.summaries)});
  return nested_.emplace(std::move(key), NestedBlock{id, std::move(overwrites)}).first->second;
}

KernelStep Planner::add_kernel(Kernel kernel, const std::vector<int>& donated) {
  KernelStep step{.sizes = take_symbols(kernel)};
  const auto [known, is_new] =
      kernel_numbers_.try_emplace(to_string(kernel) + (is_for_gpu() ? "" : list_to_string(donated)),
                                  static_cast<int>(kernel_numbers_.size()));
  step.kernel = known->second;
  if (is_new) plan_.program.kernel_labels.push_back(label_of(kernel));
  Substitution names;
  Substitution large;
  Substitution hinted;
  for (std::size_t i = 0; i < step.sizes.size(); ++i) {
    const std::string name = to_string(step_symbol(i));
    const auto hint = hints_.find(to_string(step.sizes[i]));
    names[name] = step.sizes[i];
    large[name] = estimate(step.sizes[i]);
    hinted[name] = hint == hints_.end() ? large[name] : hint->second;
  }
  if (const HintScope scope(large); is_new && is_for_gpu()) {
    plan_.gpu_kernels.push_back(
        gpu::schedule_for_gpu(std::move(kernel), std::get<gpu::Target>(target_)));
  } else if (is_new) {
    plan_.kernels.push_back(
        schedule_for_cpu(std::move(kernel), std::get<CpuTarget>(target_), hinted));
    allow_overwriting(plan_.kernels.back(), donated);
  }
  if (!step.sizes.empty()) {
    for (const Dim count : is_for_gpu() ? plan_.gpu_kernels[step.kernel].bounds
                                        : stage_bounds(plan_.kernels[step.kernel]))
      guard(substitute(count, names), narrow_index_limit - 1);
  }
  return step;
}

KernelStep Planner::add_chain(Chain chain) {
  const auto& target = std::get<CpuTarget>(target_);
  for (Chain::Link& link : std::exchange(chain.links, {})) {
    for (Kernel& piece : split_at_edges(std::move(link.scheduled.kernel))) {
      chain.links.push_back({schedule_for_cpu(std::move(piece), target), link.buffers});
    }
  }
  const auto [known, is_new] =
      kernel_numbers_.try_emplace(to_string(chain), static_cast<int>(kernel_numbers_.size()));
  if (is_new) {
    plan_.kernels.push_back(
        {.target = target, .chain = std::make_shared<const Chain>(std::move(chain))});
    plan_.program.kernel_labels.push_back(label_of(plan_.kernels.back()));
  }
  return {.kernel = known->second};
}

void Planner::guard(Dim left, Dim right) {
  if (left.is_static() && right.is_static() && left.value() <= right.value()) return;
  if (!guarded_.emplace(left.bits(), right.bits()).second || surely_at_most(left, right)) return;
  plan_.program.guards.push_back({Constraint::Relation::LessEqual, left, right, "jit"});
}

bool Planner::can_overwrite(int number, int input, int output) const {
  return is_for_gpu() ? output == 0 && gpu::can_overwrite(plan_.gpu_kernels[number], input)
                      : tenfold::can_overwrite(plan_.kernels[number], input, output);
}

int Planner::add_constant(Tensor value) {
  plan_.program.constants.push_back(std::move(value));
  return static_cast<int>(plan_.program.constants.size()) - 1;
}

}  // namespace tenfold
