#include "graph/src/tracing/replay.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/sizes/size_reads.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {
namespace {

/// Below this many elements, a new buffer costs less than finding out whether one can be reused.
constexpr std::int64_t least_overwritten = 512;

/// Outputs are read after the last node, and a value that nothing reads has 0.
std::vector<NodeId> find_last_readers(const Graph& graph) {
  std::vector<NodeId> last_reader(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) last_reader[operand] = id;
  }
  for (const NodeId output : graph.outputs) last_reader[output] = graph.size();
  return last_reader;
}

/// Computes the outputs from the inputs' `values`, all of which it leaves empty.
template <class ApplyPrimitive, class ApplyCall>
Tensors walk(const Graph& graph, const std::vector<NodeId>& last_reader, Tensors& values,
             const ApplyPrimitive& apply_primitive, const ApplyCall& apply_call) {
  const auto drop_operands = [&](NodeId id) {
    for (const NodeId operand : graph[id].operands) {
      if (last_reader[operand] == id) values[operand] = Tensor();
    }
  };
  std::map<NodeId, Tensors> call_results;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (id % 64 == 63) check_interrupt();
    const Node& node = graph[id];
    if (node.kind == Node::Kind::Constant) {
      values[id] = with_weakness(node.constant, false);
    } else if (node.is(Op::Result)) {
      const auto results = call_results.find(node.operands[0]);
      values[id] = results->second[node.get<ResultAttributes>().index];
      if (last_reader[results->first] == id) call_results.erase(results);
    } else if (node.is(Op::Call)) {
      Tensors operands;
      operands.reserve(node.operands.size());
      for (const NodeId operand : node.operands) operands.push_back(values[operand]);
      drop_operands(id);
      Tensors results = apply_call(node.call(), std::move(operands));
      if (last_reader[id] > id) call_results.emplace(id, std::move(results));
    } else if (node.is_primitive()) {
      Refs<Tensor> operands;
      for (const NodeId operand : node.operands) operands.push_back(values[operand]);
      values[id] = apply_primitive(id, operands);
      drop_operands(id);
    }
    if (last_reader[id] <= id) values[id] = Tensor();
  }
  Tensors results;
  results.reserve(graph.outputs.size());
  for (const NodeId output : graph.outputs) results.push_back(values[output]);
  for (const NodeId output : graph.outputs) values[output] = Tensor();
  return results;
}

}  // namespace

Tensor bind_node(const Node& node, const Refs<Tensor>& operands) {
  return bind(node.op, node.attributes(), operands);
}

std::vector<Tensor> replay(const Graph& graph, std::span<const Tensor> arguments,
                           const NodeRule& rule) {
  ensure(std::ssize(arguments) == graph.input_count, "a graph gets one argument for each input");
  if (reads_sizes(graph)) {
    Substitution sizes;
    return replay_reading_sizes(graph, arguments, sizes, rule);
  }
  if (Interpreter* const interpreter = active_interpreter()) {
    for (const Constraint& constraint : graph.constraints) interpreter->assume(constraint);
  }
  Tensors values(graph.nodes.size());
  for (NodeId id = 0; id < graph.input_count; ++id) {
    ensure(type_of(arguments[id]) == graph[id].type, "an argument has the type of its input");
    values[id] = with_weakness(arguments[id], false);
  }
  return walk(
      graph, find_last_readers(graph), values,
      [&](NodeId id, const Refs<Tensor>& operands) { return rule(graph[id], operands); },
      [](const CallRef& call, const Tensors& operands) { return bind_call(call, operands); });
}

std::vector<Tensor> replay_reading_sizes(const Graph& graph, std::span<const Tensor> arguments,
                                         Substitution& sizes, const NodeRule& rule) {
  SizeReader reader(graph, sizes);
  Tensors values(graph.nodes.size());
  for (NodeId id = 0; id < graph.input_count; ++id)
    values[id] = with_weakness(arguments[id], false);
  return walk(
      graph, find_last_readers(graph), values,
      [&](NodeId id, const Refs<Tensor>& operands) {
        return reader.apply(graph[id], operands, rule);
      },
      [&](const CallRef& call, const Tensors& operands) { return reader.apply(call, operands); });
}

Tensors as_results(Tensors values) {
  std::ranges::transform(values, values.begin(), as_result);
  return values;
}

EagerReplay::EagerReplay(const Graph& graph)
    : graph_(graph), last_reader_(find_last_readers(graph)), values_(graph.nodes.size()) {}

Tensors EagerReplay::run(std::span<Tensor> arguments) {
  for (NodeId id = 0; id < graph_.input_count; ++id) {
    values_[id] = with_weakness(std::exchange(arguments[id], {}), false);
  }
  const auto apply_primitive = [&](NodeId id, const Refs<Tensor>& operands) {
    const Node& node = graph_[id];
    const bool updates = node.is(Op::Scatter) || node.is(OpClass::Elementwise);
    if (updates && last_reader_[node.operands[0]] == id && node.size() >= least_overwritten) {
      Tensor& target = values_[node.operands[0]];
      rebind(target, node.op, node.attributes(), operands);
      return std::move(target);
    }
    return evaluate(node.op, node.attributes(), operands, node.type);
  };
  return walk(graph_, last_reader_, values_, apply_primitive,
              [](const CallRef& call, Tensors operands) {
                return evaluate_consuming(*call, std::move(operands));
              });
}

}  // namespace tenfold
