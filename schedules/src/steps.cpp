#include "schedules/src/steps.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "runtime/src/core/fail.h"
#include "schedules/src/call_steps.h"
#include "schedules/src/fusion/view_layouts.h"

namespace tenfold {
namespace {

template <class T>
void sort_unique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

double call_flops(const Graph& graph, const Node& node) {
  const auto size = [&](NodeId id) { return static_cast<double>(graph[id].likely_size()); };
  const bool complex = is_complex(node.type.dtype);
  if (node.is(Op::DotGeneral)) {
    double products = static_cast<double>(node.likely_size());
    for (const int axis : node.get<DotAttributes>().dimensions.lhs_contracting) {
      products *= static_cast<double>(estimate(graph[node.operands[0]].type.shape[axis]));
    }
    return products * (complex ? 8 : 2);
  }
  double count = 0;
  if (node.is(OpClass::Elementwise)) count = static_cast<double>(node.likely_size());
  if (node.is(OpClass::Reduction)) count = size(node.operands[0]);
  if (node.is(Op::Scatter) && node.get<ScatterAttributes>().mode == ScatterMode::Add) {
    count = size(node.operands[2]);
  }
  return complex ? 2 * count : count;
}

class Drafter {
 public:
  Drafter(const Graph& graph, const Boundary& boundary,
          const std::vector<NodePlacement>& placements, const Folds& folds, Planner& planner)
      : graph_(graph),
        placements_(placements),
        folds_(folds),
        is_folded_(graph.nodes.size()),
        planner_(planner),
        donated_(boundary.donated),
        buffer_of_(graph.nodes.size(), -1) {
    for (const auto& [last, fold] : folds) {
      for (const NodeId id : fold.nodes) is_folded_[id] = true;
    }
    if (boundary.is_nested()) {
      claim_nested_results(boundary);
      return;
    }
    for (const NodeId output : graph.outputs) {
      block().results.push_back(view(output));
      Buffer& buffer = block().buffers[block().results.back().buffer];
      if (buffer.home == Buffer::Home::Arena) buffer.home = Buffer::Home::Result;
    }
  }

  void add_group(const Group& group, LoweredGroup lowered) {
    StepSummary summary = summarise(group, lowered);
    BufferUse use;
    for (const NodeId input : lowered.inputs) use.reads.push_back(buffer(input));
    for (const Access& output : std::views::reverse(group.outputs()))
      use.writes.push_back(buffer(output.node));
    KernelStep step = planner_.add_kernel(std::move(lowered.kernel), donors(lowered.inputs, use));
    for (int input = 0; input < std::ssize(use.reads); ++input) {
      for (int output = 0; output < std::ssize(use.writes); ++output) {
        if (planner_.can_overwrite(step.kernel, input, output))
          use.reusable.push_back({use.reads[input], use.writes[output]});
      }
    }
    step.buffers = use.reads;
    step.buffers.insert(step.buffers.end(), use.writes.begin(), use.writes.end());
    draft_.add(std::move(step), std::move(use), std::move(summary));
  }

  void add_chain(const Run& run, const Fusion& fusion, std::vector<LoweredGroup>& lowered) {
    std::vector<NodeId> read;
    std::vector<NodeId> written;
    const auto has = [](const std::vector<NodeId>& ids, NodeId id) {
      return std::ranges::count(ids, id) != 0;
    };
    for (const std::size_t number : run.groups) {
      for (const NodeId id : lowered[number].inputs) {
        if (!has(read, id) && !has(written, id) && !has(run.locals, id)) read.push_back(id);
      }
      for (const Access& output : fusion.groups[number].outputs()) {
        if (!has(run.locals, output.node)) written.push_back(output.node);
      }
    }
    Chain chain{static_cast<int>(read.size()), static_cast<int>(written.size())};
    StepSummary summary;
    BufferUse use;
    std::unordered_map<NodeId, int> numbers;
    const auto number_buffer = [&](NodeId id) {
      numbers.emplace(id, static_cast<int>(numbers.size()));
    };
    for (const auto& [ids, buffers] : {std::pair(&read, &use.reads), {&written, &use.writes}}) {
      for (const NodeId id : *ids) {
        number_buffer(id);
        buffers->push_back(buffer(id));
        summary.bytes += bytes_of(graph_[id]);
      }
    }
    for (const NodeId id : run.locals) {
      number_buffer(id);
      chain.locals.push_back({graph_[id].type.dtype, graph_[id].size()});
    }
    for (const std::size_t number : run.groups) {
      const Group& group = fusion.groups[number];
      for (const Instance& instance : group.instances())
        summary.nodes.push_back(instance.element.node);
      summary.flops += flops(lowered[number].kernel);
      Chain::Link& link = chain.links.emplace_back();
      link.scheduled.kernel = std::move(lowered[number].kernel);
      for (const NodeId id : lowered[number].inputs) link.buffers.push_back(numbers.at(id));
      for (const Access& output : std::views::reverse(group.outputs()))
        link.buffers.push_back(numbers.at(output.node));
    }
    sort_unique(summary.nodes);
    KernelStep step = planner_.add_chain(std::move(chain));
    step.buffers = use.reads;
    step.buffers.insert(step.buffers.end(), use.writes.begin(), use.writes.end());
    draft_.add(std::move(step), std::move(use), std::move(summary));
  }

  void add_call(NodeId id) {
    const Node& node = graph_[id];
    if (const auto found = folds_.find(id); found != folds_.end()) return add_fold(found->second);
    if (node.is(Op::Result) || is_folded_[id]) return;
    if (node.is(Op::Call)) {
      CallSite site{id, node.call(), {}, results_of(id)};
      for (const NodeId operand : node.operands) site.operands.push_back(view(operand));
      add_call_step(site, draft_, planner_);
      return;
    }
    const HintScope hinted = planner_.at_hints();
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
        draft_.is_whole(operands[0])) {
      use.reusable = {{use.reads[0], use.writes[0]}};
      use.else_copies = true;
    }
    sort_unique(use.reads);
    Step step = node.is(OpClass::View)
                    ? Step(copy_step(id, std::move(operands[0])))
                    : Step(LibraryStep{node.op, node.attributes(), std::move(operands), view(id)});
    draft_.add(std::move(step), std::move(use), std::move(summary));
  }

  Draft finish() && {
    const HintScope hinted = planner_.at_hints();
    for (auto& [output, step] : result_copies_) {
      BufferUse use{{step.source.buffer}, {step.destination.buffer}};
      if (draft_.is_whole(step.source)) {
        use.reusable = {{use.reads[0], use.writes[0]}};
        use.else_copies = true;
      }
      draft_.add(std::move(step), std::move(use), {.bytes = 2 * bytes_of(graph_[output])});
    }
    return std::move(draft_);
  }

 private:
  void add_fold(const Fold& fold) {
    const Node& dot = graph_[fold.dot];
    const DimLayout layout{0, strides_in_order(dot.type.shape, fold.axes)};
    LibraryStep step{.op = dot.op,
                     .attributes = dot.attributes(),
                     .operands = {view(dot.operands[0]), view(dot.operands[1])},
                     .result = {buffer(fold.nodes.back()), dot.type.shape, layout},
                     .alpha = fold.alpha,
                     .beta = fold.beta};
    StepSummary summary{fold.nodes, call_flops(graph_, dot), bytes_of(dot)};
    for (const NodeId operand : dot.operands) summary.bytes += bytes_of(graph_[operand]);
    BufferUse use{{step.operands[0].buffer, step.operands[1].buffer}, {step.result.buffer}};
    if (fold.addend >= 0) {
      const BufferView addend = view(fold.addend);
      ensure(is_contiguous(addend.shape, addend.layout), "a contraction's addend is contiguous");
      if (std::ranges::count(use.reads, addend.buffer) == 0 && draft_.is_whole(addend))
        use.reusable = {{addend.buffer, step.result.buffer}};
      use.reads.push_back(addend.buffer);
      step.operands.push_back(
          {addend.buffer, dot.type.shape, {addend.layout.offset, layout.strides}});
      summary.bytes += bytes_of(dot);
    }
    sort_unique(use.reads);
    sort_unique(summary.nodes);
    draft_.add(std::move(step), std::move(use), std::move(summary));
  }

  StepSummary summarise(const Group& group, const LoweredGroup& lowered) const {
    const HintScope hinted = planner_.at_hints();
    StepSummary summary{.flops = flops(lowered.kernel)};
    for (const Instance& instance : group.instances())
      summary.nodes.push_back(instance.element.node);
    sort_unique(summary.nodes);
    for (int input = 0; input < std::ssize(lowered.inputs); ++input) {
      summary.bytes +=
          std::min(bytes_of(graph_[lowered.inputs[input]]), bytes_loaded(lowered.kernel, input));
    }
    for (const Access& output : group.outputs()) summary.bytes += bytes_of(graph_[output.node]);
    return summary;
  }

  /// Which inputs of a kernel are donated, and could take a result of the program that it writes.
  std::vector<int> donors(std::span<const NodeId> inputs, const BufferUse& use) {
    std::vector<int> found;
    const std::vector<Buffer>& buffers = block().buffers;
    for (int input = 0; input < std::ssize(inputs); ++input) {
      const auto fits = [&](BufferId written) {
        return buffers[written].home == Buffer::Home::Result &&
               are_alike(buffers[use.reads[input]], buffers[written]);
      };
      if (std::ranges::binary_search(donated_, inputs[input]) &&
          std::ranges::any_of(use.writes, fits))
        found.push_back(input);
    }
    return found;
  }

  StepBlock& block() { return draft_.block; }

  /// The step that runs a nested block says where each result goes. One that lies elsewhere is
  /// copied there, unless it is a carry that simply becomes another.
  void claim_nested_results(const Boundary& boundary) {
    for (NodeId input = 0; input < graph_.input_count; ++input) buffer(input);
    std::vector<bool> handed_on(graph_.input_count);
    for (const NodeId output : graph_.outputs) {
      BufferView result = view(output);
      const BufferId held = result.buffer;
      if (std::ssize(block().results) < boundary.carries && boundary.is_carry(held) &&
          !handed_on[held] && draft_.is_whole(result)) {
        handed_on[held] = true;
      } else if (block().buffers[held].home == Buffer::Home::Arena) {
        block().buffers[held].home = Buffer::Home::Result;
      } else {
        BufferView own{draft_.new_buffer({Buffer::Home::Result, graph_[output].type}), result.shape,
                       DimLayout::dense(result.shape)};
        result_copies_.emplace_back(output, CopyStep{std::exchange(result, own), own});
      }
      block().results.push_back(std::move(result));
    }
  }

  /// A call has a buffer for each result, whether or not a node reads it.
  const std::vector<BufferId>& results_of(NodeId call) {
    const auto [entry, is_new] = call_results_.try_emplace(call);
    if (is_new) {
      for (const TensorType& type : graph_[call].call()->result_types()) {
        entry->second.push_back(draft_.new_buffer({.type = type}));
      }
    }
    return entry->second;
  }

  static double bytes_loaded(const Kernel& kernel, int input) {
    double elements = 0;
    for (const KernelValue& value : kernel.values) {
      if (value.kind == KernelValue::Kind::Load && value.buffer == input) {
        elements += iterations(kernel.extents, value.loops);
      }
    }
    return elements * static_cast<double>(itemsize(kernel.inputs[input]));
  }

  BufferId buffer(NodeId base) {
    if (buffer_of_[base] >= 0) return buffer_of_[base];
    const Node& node = graph_[base];
    if (node.is(Op::Result))
      return results_of(node.operands[0])[node.get<ResultAttributes>().index];
    Buffer fresh{.type = node.type};
    if (node.kind == Node::Kind::Input) {
      fresh = {Buffer::Home::Argument, node.type, base};
    } else if (node.kind == Node::Kind::Constant) {
      fresh = {Buffer::Home::Constant, node.type, planner_.add_constant(node.constant)};
    }
    return buffer_of_[base] = draft_.new_buffer(std::move(fresh));
  }

  BufferView view(NodeId id) {
    return {buffer(placements_[id].base), graph_[id].type.shape, placements_[id].layout};
  }

  CopyStep copy_step(NodeId id, BufferView source) {
    const Node& node = graph_[id];
    if (!node.is(Op::Reshape)) {
      source.layout = layout_of_view(node, source.shape, source.layout).value();
      source.shape = node.type.shape;
    }
    BufferView destination{buffer(id), source.shape, DimLayout::dense(source.shape)};
    return {std::move(source), std::move(destination)};
  }

  const Graph& graph_;
  const std::vector<NodePlacement>& placements_;
  const Folds& folds_;
  std::vector<bool> is_folded_;
  Planner& planner_;
  const std::vector<int>& donated_;
  std::vector<BufferId> buffer_of_;
  std::unordered_map<NodeId, std::vector<BufferId>> call_results_;
  std::vector<std::pair<NodeId, CopyStep>> result_copies_;
  Draft draft_;
};

}  // namespace

Draft draft_steps(const Graph& graph, const Boundary& boundary,
                  const std::vector<NodePlacement>& placements, const Folds& folds,
                  const Fusion& fusion, const std::vector<Run>& runs,
                  std::vector<LoweredGroup> lowered, Planner& planner) {
  Drafter drafter(graph, boundary, placements, folds, planner);
  auto call = fusion.calls.rbegin();
  for (const Run& run : runs) {
    const std::size_t first = run.groups[0];
    for (; call != fusion.calls.rend() && *call < fusion.groups[first].root(); ++call) {
      drafter.add_call(*call);
    }
    if (run.groups.size() == 1) {
      drafter.add_group(fusion.groups[first], std::move(lowered[first]));
    } else {
      drafter.add_chain(run, fusion, lowered);
    }
  }
  for (; call != fusion.calls.rend(); ++call) drafter.add_call(*call);
  return std::move(drafter).finish();
}

}  // namespace tenfold
