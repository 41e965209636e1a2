#include "schedules/src/steps.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "runtime/src/cpu/kernels.h"
#include "runtime/src/primitives/view_rules.h"

namespace tenfold {
namespace {

template <class T>
void sort_unique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

double call_flops(const Graph& graph, const Node& node) {
  const auto size = [&](NodeId id) { return static_cast<double>(graph[id].size()); };
  const bool complex = is_complex(node.type.dtype);
  if (node.is(Op::DotGeneral)) {
    double products = static_cast<double>(node.size());
    for (const int axis : node.get<DotAttributes>().dimensions.lhs_contracting) {
      products *= static_cast<double>(graph[node.operands[0]].type.shape[axis].value());
    }
    return products * (complex ? 8 : 2);
  }
  double count = 0;
  if (node.is(OpClass::Elementwise)) count = static_cast<double>(node.size());
  if (node.is(OpClass::Reduction)) count = size(node.operands[0]);
  if (node.is(Op::Scatter) && node.get<ScatterAttributes>().mode == ScatterMode::Add) {
    count = size(node.operands[2]);
  }
  return complex ? 2 * count : count;
}

class Drafter {
 public:
  Drafter(const Graph& graph, const std::vector<Placement>& placements)
      : graph_(graph), placements_(placements), buffer_of_(graph.nodes.size(), -1) {
    for (const NodeId output : graph.outputs) {
      program().results.push_back(view(output));
      Buffer& buffer = program().buffers[program().results.back().buffer];
      if (buffer.home == Buffer::Home::Arena) buffer.home = Buffer::Home::Result;
    }
  }

  void add_group(const Group& group, LoweredGroup lowered, const CpuTarget& target) {
    StepSummary summary{.flops = flops(lowered.kernel)};
    for (const Instance& instance : group.instances())
      summary.nodes.push_back(instance.element.node);
    sort_unique(summary.nodes);

    const auto [known, is_new] = kernel_numbers_.try_emplace(
        to_string(lowered.kernel), static_cast<int>(draft_.plan.kernels.size()));
    if (is_new) draft_.plan.kernels.push_back(schedule_for_cpu(std::move(lowered.kernel), target));
    const CpuKernel& scheduled = draft_.plan.kernels[known->second];

    BufferUse use;
    for (int input = 0; input < std::ssize(lowered.inputs); ++input) {
      use.reads.push_back(buffer(lowered.inputs[input]));
      if (can_overwrite(scheduled, input)) use.reusable.push_back(use.reads.back());
      summary.bytes +=
          std::min(bytes_of(graph_[lowered.inputs[input]]), bytes_loaded(scheduled.kernel, input));
    }
    for (const Access& output : std::views::reverse(group.outputs())) {
      use.writes.push_back(buffer(output.node));
      summary.bytes += bytes_of(graph_[output.node]);
    }
    KernelStep step{known->second, use.reads};
    step.buffers.insert(step.buffers.end(), use.writes.begin(), use.writes.end());
    add(std::move(step), std::move(use), std::move(summary));
  }

  void add_call(NodeId id) {
    const Node& node = graph_[id];
    StepSummary summary{{id}, call_flops(graph_, node), bytes_of(node)};
    BufferUse use{.writes = {buffer(id)}};
    std::vector<BufferView> operands;
    for (const NodeId operand : node.operands) {
      operands.push_back(view(operand));
      use.reads.push_back(operands.back().buffer);
      const Node& read = node.is(OpClass::View) ? node : graph_[operand];
      summary.bytes += std::min(bytes_of(read), bytes_of(graph_[placements_[operand].base]));
    }
    if (node.is(Op::Scatter) && std::ranges::count(use.reads, use.reads[0]) == 1 &&
        is_contiguous(operands[0].shape, operands[0].layout.strides)) {
      use.reusable = {use.reads[0]};
    }
    sort_unique(use.reads);
    Step step = node.is(OpClass::View) ? Step(copy_step(id, std::move(operands[0])))
                                       : Step(library_step(id, std::move(operands), use));
    add(std::move(step), std::move(use), std::move(summary));
  }

  Draft finish() && { return std::move(draft_); }

 private:
  Program& program() { return draft_.plan.program; }

  static double bytes_loaded(const Kernel& kernel, int input) {
    double elements = 0;
    for (const KernelValue& value : kernel.values) {
      if (value.kind == KernelValue::Kind::Load && value.buffer == input) {
        elements += iterations(kernel.extents, value.loops);
      }
    }
    return elements * static_cast<double>(itemsize(kernel.inputs[input]));
  }

  BufferId new_buffer(Buffer buffer) {
    program().buffers.push_back(std::move(buffer));
    return static_cast<BufferId>(program().buffers.size()) - 1;
  }

  BufferId buffer(NodeId base) {
    if (buffer_of_[base] >= 0) return buffer_of_[base];
    const Node& node = graph_[base];
    Buffer fresh{.type = node.type};
    if (node.kind == Node::Kind::Input) {
      fresh = {Buffer::Home::Argument, node.type, base};
    } else if (node.kind == Node::Kind::Constant) {
      fresh = {Buffer::Home::Constant, node.type, program().constants.size()};
      program().constants.push_back(node.constant);
    }
    return buffer_of_[base] = new_buffer(std::move(fresh));
  }

  BufferView view(NodeId id) {
    return {buffer(placements_[id].base), graph_[id].type.shape, placements_[id].layout};
  }

  CopyStep copy_step(NodeId id, BufferView source) {
    const Node& node = graph_[id];
    if (!node.is(Op::Reshape)) {
      source.layout =
          *view_layout(node.op, node.attributes(), source.shape, source.layout, node.type.shape);
      source.shape = node.type.shape;
    }
    BufferView destination{buffer(id), source.shape, {0, dense_strides(source.shape)}};
    return {std::move(source), std::move(destination)};
  }

  LibraryStep library_step(NodeId id, std::vector<BufferView> operands, BufferUse& use) {
    LibraryStep step{graph_[id].op, graph_[id].attributes(), std::move(operands), view(id)};
    const auto outline = [&](const BufferView& v) {
      return ArrayRef{nullptr, program().buffers[v.buffer].type.dtype, v.shape, v.layout.strides};
    };
    std::vector<ArrayRef> arrays;
    arrays.reserve(step.operands.size());
    for (const BufferView& operand : step.operands) arrays.push_back(outline(operand));
    const std::int64_t bytes =
        cpu_kernels::workspace_bytes(step.op, step.attributes, arrays, outline(step.result));
    if (bytes > 0) {
      step.workspace = new_buffer({.type = {bool_, {bytes}}});
      use.writes.push_back(step.workspace);
    }
    return step;
  }

  void add(Step step, BufferUse use, StepSummary summary) {
    program().steps.push_back(std::move(step));
    draft_.uses.push_back(std::move(use));
    draft_.plan.summaries.push_back(std::move(summary));
  }

  const Graph& graph_;
  const std::vector<Placement>& placements_;
  std::vector<BufferId> buffer_of_;
  std::map<std::string, int> kernel_numbers_;
  Draft draft_;
};

}  // namespace

Draft draft_steps(const Graph& graph, const std::vector<Placement>& placements,
                  const Fusion& fusion, std::vector<LoweredGroup> lowered,
                  const CpuTarget& target) {
  Drafter drafter(graph, placements);
  // Both lists run against the graph's order.
  auto call = fusion.calls.rbegin();
  for (std::size_t i = fusion.groups.size(); i-- > 0;) {
    for (; call != fusion.calls.rend() && *call < fusion.groups[i].root(); ++call) {
      drafter.add_call(*call);
    }
    drafter.add_group(fusion.groups[i], std::move(lowered[i]), target);
  }
  for (; call != fusion.calls.rend(); ++call) drafter.add_call(*call);
  return std::move(drafter).finish();
}

}  // namespace tenfold
