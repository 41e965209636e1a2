#include "autodiff/src/calls/split_graph.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "autodiff/src/calls/derived_calls.h"
#include "autodiff/src/calls/masks.h"
#include "autodiff/src/calls/residuals.h"
#include "autodiff/src/modes/tangents.h"
#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/calls/subgraph.h"
#include "graph/src/sizes/graph_sizes.h"
#include "graph/src/sizes/size_names.h"
#include "graph/src/sizes/size_reads.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

/// Stands in for a trace that has ended, so that a trace inside this can capture its values.
class EndedTrace final : public Interpreter {
 public:
  using Interpreter::Interpreter;

  Tensor apply(Op op, const Attributes&, const Refs<Tensor>&, TensorType) override {
    // The trace inside then reads the size for itself.
    if (op == Op::ReadSize) return {};
    fail<InternalError>("internal error, please report it: {} left its trace", info(op).name);
  }
};

NodeId node_of(const Node& capture) { return TensorImpl::of(capture.constant).traced.value; }

/// `roots`, and then the nodes that define the graph's symbols.
std::vector<NodeId> with_reads(std::vector<NodeId> roots, const std::vector<NodeId>& reads) {
  roots.insert(roots.end(), reads.begin(), reads.end());
  return roots;
}

/// The live nodes of `graph` that are captures.
std::vector<NodeId> find_captures(const Graph& graph) {
  const std::vector<bool> live = find_needed(graph, with_reads(graph.outputs, size_reads(graph)));
  std::vector<NodeId> captures;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (live[id] && graph[id].is_capture()) captures.push_back(id);
  }
  return captures;
}

std::vector<NodeId> nodes_of(const Graph& graph, std::vector<NodeId> captures) {
  for (NodeId& id : captures) id = node_of(graph[id]);
  return captures;
}

bool is_carry(NodeId input, const SplitOptions& options) {
  return input >= options.invariants && input < options.invariants + options.carries;
}

bool is_invariant(NodeId input, const SplitOptions& options) {
  return input < options.invariants ||
         (!options.invariant_inputs.empty() && options.invariant_inputs[input]);
}

/// `graph` with each cond told which of its inputs are invariant, if any are. What a branch makes
/// from those is then repeated instead of stacked. To move it out of the scan would let a branch
/// that is never taken put a NaN in the gradient.
std::optional<Graph> with_informed_branches(const Graph& graph, const SplitOptions& options) {
  std::optional<Graph> informed;
  if (options.recompute || (options.invariants == 0 && options.invariant_inputs.empty())) return {};
  std::vector<bool> invariant(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const auto flag = [&](NodeId operand) -> bool { return invariant[operand]; };
    invariant[id] = id < graph.input_count ? is_invariant(id, options)
                                           : std::ranges::all_of(node.operands, flag);
    if (!node.is(Op::Call) || node.call()->kind() != Call::Kind::Cond) continue;
    std::vector<bool> inputs(node.operands.size() - 1);
    std::transform(node.operands.begin() + 1, node.operands.end(), inputs.begin(), flag);
    const CallRef cond =
        std::make_shared<CondCall>(graph_call_of(node)->graphs(), std::move(inputs));
    if (!informed) informed = graph;
    informed->nodes[id] = Node::primitive(Op::Call, CallAttributes{cond}, node.operands, node.type);
  }
  return informed;
}

std::vector<Holding> holding_of(const Graph& graph, const SplitOptions& options) {
  std::vector<Holding> holding(graph.nodes.size(), Holding::Stored);
  for (const NodeId output : std::span(graph.outputs).subspan(options.carries)) {
    if (graph[output].kind != Node::Kind::Constant) holding[output] = Holding::Free;
  }
  for (NodeId id = 0; id < graph.input_count; ++id) {
    if (!is_carry(id, options)) {
      holding[id] = is_invariant(id, options) ? Holding::Invariant : Holding::Free;
    }
  }
  return holding;
}

}  // namespace

SplitGraph::SplitGraph(std::string_view op, const Graph& graph, const Mask& wanted,
                       const SplitOptions& options)
    : op_(op) {
  const std::optional<Graph> informed = with_informed_branches(graph, options);
  traced_ = trace_closed(op, input_types(graph), [&](std::span<const Tensor> x) {
    trace_ = active_interpreter()->number();
    Linearised linearised = run_reverse(replaying(informed ? *informed : graph), x, wanted);
    pullback_ = std::move(linearised.pullback);
    active_ = std::move(linearised.active);
    return std::move(linearised.results);
  });
  if (options.recompute) repeated_reads_ = size_reads(traced_);
  residuals_ = find_residuals(options);
  if (options.passes_sizes) add_size_carriers();
  // The original does not make the calls inside it store residuals that nothing would read.
  place_residuals(options.recompute ? graph : traced_, options);
}

std::vector<NodeId> SplitGraph::find_residuals(const SplitOptions& options) {
  std::vector<NodeId> inputs(traced_.input_count);
  std::iota(inputs.begin(), inputs.end(), 0);
  Graph pulled;
  try {
    pulled = trace_pullback(active_).graph;
  } catch (const UnsupportedError&) {
    // The cotangents that come may not reach the op that has no rule. If they do, it throws again.
    return inputs;
  }
  pulled.constraints = constraints_by_read(pulled).front();
  inherit_sizes(traced_, pulled);
  const std::vector<NodeId> needed = nodes_of(pulled, find_captures(pulled));
  if (!options.recompute) return choose_residuals(traced_, needed, holding_of(traced_, options));
  const std::vector<bool> read = find_needed(traced_, with_reads(needed, repeated_reads_));
  std::erase_if(inputs, [&](NodeId id) { return !read[id]; });
  return inputs;
}

void SplitGraph::add_size_carriers() {
  std::vector<Dim> symbols;
  std::unordered_set<std::int64_t> seen;
  for (const Node& node : traced_.nodes) {
    for (const Dim extent : node.type.shape) {
      if (!extent.is_static() && seen.insert(extent.bits()).second)
        collect_symbols(extent, symbols);
    }
  }
  for (const Dim symbol : symbols) {
    const auto shows_it = [&](NodeId id) { return traced_[id].type.shape.contains(symbol); };
    if (std::ranges::any_of(residuals_, shows_it)) continue;
    residuals_.push_back(traced_.add(Op::Full, FullAttributes{{bool_, {symbol, 0}}, false}, {}));
  }
}

void SplitGraph::place_residuals(const Graph& graph, const SplitOptions& options) {
  std::vector<NodeId> outputs = graph.outputs;
  std::unordered_map<NodeId, int> output_of;
  for (int i = options.carries; i < std::ssize(outputs); ++i) output_of.emplace(outputs[i], i);
  std::vector<std::pair<int, NodeId>> placed;
  for (const NodeId id : residuals_) {
    if (id < graph.input_count && !is_carry(id, options)) {
      placed.emplace_back(id, id);
      continue;
    }
    const auto [output, is_new] = output_of.emplace(id, static_cast<int>(outputs.size()));
    if (is_new) outputs.push_back(id);
    placed.emplace_back(graph.input_count + output->second, id);
  }
  std::ranges::sort(placed);
  residuals_.clear();
  for (const auto& [place, id] : placed) {
    places_.push_back(place);
    residuals_.push_back(id);
  }
  forward_ = with_outputs(graph, outputs);
  inherit_sizes(forward_, traced_);
}

BackwardGraph SplitGraph::trace_pullback(const Mask& given) const {
  const GraphHints hints(traced_);
  SizeNames names;
  for (const Node& node : traced_.nodes) {
    if (node.kind != Node::Kind::Input && !node.is(Op::ReadSize)) continue;
    for (const Dim extent : node.type.shape) names.avoid(extent);
  }
  EndedTrace ended(trace_);
  const InterpreterScope scope(&ended);
  BackwardGraph pulled;
  pulled.graph = trace(
      inputs_like(picked(output_types(traced_), given)),
      [&](std::span<const Tensor> x) {
        const Tensors cotangents = pullback_(spread(x, given));
        pulled.reached = present(cotangents);
        return picked(cotangents, pulled.reached);
      },
      Defer::Failures);
  for (const NodeId id : find_captures(pulled.graph)) {
    if (ended.owns(pulled.graph[id].constant)) continue;
    fail<ArgumentError>(
        "{}: the backward part of a custom rule inside it captures a tensor that is traced or on "
        "the tape; pass that tensor as an argument, and keep it as a residual",
        op_);
  }
  return pulled;
}

BackwardGraph SplitGraph::backward(const Mask& given) const {
  const auto [pulled, reached] = trace_pullback(given);
  BackwardGraph joined{{}, reached};
  NodeCopier repeated(traced_, joined.graph);
  NodeCopier adjoint(pulled, joined.graph);
  for (const NodeId id : residuals_) repeated.replace_by_input(id);
  for (NodeId id = 0; id < pulled.input_count; ++id) adjoint.replace_by_input(id);
  const std::vector<NodeId> captures = find_captures(pulled);
  const std::vector<NodeId> values =
      repeated.copy(with_reads(nodes_of(pulled, captures), repeated_reads_));
  for (std::size_t i = 0; i < captures.size(); ++i) adjoint.replace(captures[i], values[i]);
  joined.graph.outputs = adjoint.copy(with_reads(pulled.outputs, size_reads(pulled)));
  joined.graph.outputs.resize(pulled.outputs.size());
  return joined;
}

}  // namespace tenfold
