#include "codegen/src/jit/phases.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "graph/src/sizes/size_reads.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

/// True of a node that belongs to no phase, since each one that reads it makes it for nothing.
bool is_remade(const Node& node) {
  return node.kind == Node::Kind::Constant || node.is(OpClass::Source) || node.is(OpClass::View);
}

std::vector<Dim> symbols_used_by(const Node& node) {
  if (node.is(Op::ReadSize)) return {};
  Graph alone;
  alone.nodes.push_back(node);
  std::vector<Dim> symbols = symbols_of(alone);
  if (node.is(Op::Call)) {
    for (const TensorType& type : node.call()->result_types()) {
      for (const Dim extent : type.shape) collect_symbols(extent, symbols);
    }
  }
  return symbols;
}

class Cutter {
 public:
  explicit Cutter(const Graph& graph)
      : graph_(graph),
        uses_(graph.nodes.size()),
        is_constrained_(graph.nodes.size()),
        phase_of_(graph.nodes.size()),
        is_kept_(graph.nodes.size()),
        value_of_(graph.nodes.size()),
        next_value_(graph.input_count) {
    for (const NodeId id : size_reads(graph)) {
      readers_.emplace(graph[id].get<SizeAttributes>().size.bits(), id);
    }
    for (const Constraint& constraint : graph.constraints) {
      for (const NodeId read : reads_behind(constraint)) is_constrained_[read] = true;
    }
    std::iota(value_of_.begin(), value_of_.begin() + graph.input_count, 0);
  }

  std::vector<GraphPhase> cut() {
    assign_phases(find_live());
    for (std::size_t number = 0; number < parts_.size(); ++number) gather(static_cast<int>(number));
    for (const Constraint& constraint : graph_.constraints) {
      parts_[first_phase_after(reads_behind(constraint))].constraints.push_back(constraint);
    }
    std::vector<GraphPhase> phases;
    phases.reserve(parts_.size());
    for (const Part& part : parts_) phases.push_back(build(part));
    return phases;
  }

 private:
  struct Part {
    std::set<NodeId> arguments;
    std::set<NodeId> nodes;
    std::vector<Constraint> constraints;
  };

  NodeIds reads_behind(const std::vector<Dim>& symbols) const {
    NodeIds reads;
    for (const Dim symbol : symbols) {
      const auto found = readers_.find(symbol.bits());
      if (found != readers_.end()) reads.push_back(found->second);
    }
    return reads;
  }

  NodeIds reads_behind(const Constraint& constraint) const {
    std::vector<Dim> symbols;
    collect_symbols(constraint.left, symbols);
    collect_symbols(constraint.right, symbols);
    return reads_behind(symbols);
  }

  int first_phase_after(const NodeIds& reads) const {
    int phase = 0;
    for (const NodeId read : reads) phase = std::max(phase, phase_of_[read] + 1);
    return phase;
  }

  /// Also fills `uses_`.
  std::vector<bool> find_live() {
    std::vector<bool> live = is_constrained_;
    for (const NodeId output : graph_.outputs) live[output] = true;
    for (NodeId id = graph_.size() - 1; id >= graph_.input_count; --id) {
      const Node& node = graph_[id];
      if (node.can_fail() && !node.is(Op::ReadSize)) live[id] = true;
      if (!live[id]) continue;
      uses_[id] = reads_behind(symbols_used_by(node));
      for (const NodeId operand : node.operands) live[operand] = true;
      for (const NodeId read : uses_[id]) {
        ensure(read < id, "a size is read before it is used");
        live[read] = true;
      }
    }
    return live;
  }

  void assign_phases(const std::vector<bool>& live) {
    parts_.emplace_back();
    bool has_read = false;
    bool must_check = false;
    for (NodeId id = graph_.input_count; id < graph_.size(); ++id) {
      if (!live[id]) continue;
      const Node& node = graph_[id];
      int& phase = phase_of_[id];
      phase = first_phase_after(uses_[id]);
      for (const NodeId operand : node.operands) phase = std::max(phase, phase_of_[operand]);
      if (is_remade(node)) continue;
      if (!node.is(Op::Result)) {
        // Passes take constraints for granted, so a node may rely on one and not show its symbol.
        if (phase == std::ssize(parts_) || must_check) {
          parts_.emplace_back();
          has_read = must_check = false;
        }
        phase = static_cast<int>(parts_.size()) - 1;
      }
      parts_[phase].nodes.insert(id);
      has_read = has_read || node.is(Op::ReadSize);
      must_check = must_check || is_constrained_[id];
    }
    if (has_read) parts_.emplace_back();
  }

  /// Adds what a phase remakes to its nodes, and finds its arguments.
  void gather(int number) {
    Part& part = parts_[number];
    for (NodeId id = 0; number == 0 && id < graph_.input_count; ++id) part.arguments.insert(id);
    std::vector<NodeId> waiting = &part == &parts_.back() ? graph_.outputs : std::vector<NodeId>();
    const auto await_operands = [&](NodeId id) {
      waiting.insert(waiting.end(), graph_[id].operands.begin(), graph_[id].operands.end());
    };
    std::ranges::for_each(part.nodes, await_operands);
    while (!waiting.empty()) {
      const NodeId id = waiting.back();
      waiting.pop_back();
      if (is_remade(graph_[id])) {
        if (part.nodes.insert(id).second) await_operands(id);
      } else if (!part.nodes.contains(id)) {
        part.arguments.insert(id);
        is_kept_[id] = true;
      }
    }
  }

  /// Phases are built in order, as each numbers the values that it leaves.
  GraphPhase build(const Part& part) {
    GraphPhase phase{.graph = {.constraints = part.constraints, .hints = graph_.hints},
                     .links = {}};
    Graph& graph = phase.graph;
    std::unordered_map<NodeId, NodeId> renamed;
    for (const NodeId id : part.arguments) renamed[id] = graph.add(Node::input(graph_[id].type));
    graph.input_count = graph.size();
    std::vector<NodeId> sizes;
    for (const NodeId id : part.nodes) {
      Node node = graph_[id];
      for (NodeId& operand : node.operands) operand = renamed.at(operand);
      if (node.is(Op::ReadSize)) {
        phase.links.reads.push_back(node.get<SizeAttributes>().size);
        sizes.push_back(node.operands[0]);
        continue;
      }
      renamed[id] = graph.add(std::move(node));
      if (!is_kept_[id]) continue;
      value_of_[id] = next_value_++;
      graph.outputs.push_back(renamed[id]);
    }
    graph.outputs.insert(graph.outputs.end(), sizes.begin(), sizes.end());
    if (&part == &parts_.back()) {
      for (const NodeId output : graph_.outputs) graph.outputs.push_back(renamed.at(output));
    }
    if (&part == &parts_.front()) return phase;
    for (const NodeId id : part.arguments) phase.links.arguments.push_back(value_of_[id]);
    phase.links.argument_types = input_types(graph);
    phase.links.symbols = symbols_of(graph);
    phase.links.constraints = part.constraints;
    return phase;
  }

  const Graph& graph_;
  /// The node that reads each symbol, and for each node those whose symbols it uses.
  std::unordered_map<std::int64_t, NodeId> readers_;
  std::vector<NodeIds> uses_;
  std::vector<bool> is_constrained_;
  /// For a node that is remade, the first phase that could make it.
  std::vector<int> phase_of_;
  std::vector<Part> parts_;
  /// Which nodes a later phase reads, and their numbers as in `PhaseLinks::arguments`.
  std::vector<bool> is_kept_;
  std::vector<int> value_of_;
  int next_value_;
};

}  // namespace

std::vector<GraphPhase> cut_into_phases(Graph graph) {
  if (reads_sizes(graph)) return Cutter(graph).cut();
  std::vector<GraphPhase> whole;
  whole.push_back({std::move(graph), {}});
  return whole;
}

ScheduleOptions options_for(const GraphPhase& phase, ScheduleOptions whole) {
  whole.donated.clear();
  const std::vector<int>& arguments = phase.links.arguments;
  const bool is_first = std::ssize(arguments) != phase.graph.input_count;
  if (is_first || whole.input_strides.empty()) return whole;
  std::vector<Shape> strides;
  strides.reserve(arguments.size());
  for (const int value : arguments) {
    const Shape& shape = phase.links.argument_types[strides.size()].shape;
    strides.push_back(value < std::ssize(whole.input_strides) ? whole.input_strides[value]
                                                              : DimLayout::dense(shape).strides);
  }
  whole.input_strides = std::move(strides);
  return whole;
}

void restate_sizes(const std::vector<GraphPhase>& phases, ExecutableData& data) {
  const Graph& last = phases.back().graph;
  for (std::size_t i = 0; i < data.outputs.size(); ++i) {
    data.outputs[i].shape = last[last.outputs[i]].type.shape;
  }
  const std::vector<Constraint>& first = phases.front().graph.constraints;
  data.constraints.insert(data.constraints.end(), first.begin(), first.end());
}

}  // namespace tenfold
