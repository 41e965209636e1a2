#include "graph/src/tracing/replay.h"

#include <map>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {

Tensor bind_node(const Node& node, const Refs<Tensor>& operands) {
  return bind(node.op, node.attributes(), operands);
}

std::vector<Tensor> replay(const Graph& graph, std::span<const Tensor> arguments,
                           const NodeRule& rule) {
  ensure(std::ssize(arguments) == graph.input_count, "a graph gets one argument for each input");
  std::vector<NodeId> last_reader(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) last_reader[operand] = id;
  }
  for (const NodeId output : graph.outputs) last_reader[output] = graph.size();

  if (Interpreter* const interpreter = active_interpreter()) {
    for (const Constraint& constraint : graph.constraints) interpreter->assume(constraint);
  }
  std::vector<Tensor> values(graph.nodes.size());
  std::map<NodeId, Tensors> call_results;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.kind == Node::Kind::Input) {
      ensure(type_of(arguments[id]) == node.type, "an argument has the type of its input");
      values[id] = with_weakness(arguments[id], false);
    } else if (node.kind == Node::Kind::Constant) {
      values[id] = with_weakness(node.constant, false);
    } else if (node.is(Op::Result)) {
      const auto results = call_results.find(node.operands[0]);
      values[id] = results->second[node.get<ResultAttributes>().index];
      if (last_reader[results->first] == id) call_results.erase(results);
    } else if (node.is(Op::Call)) {
      Tensors operands;
      operands.reserve(node.operands.size());
      for (const NodeId operand : node.operands) operands.push_back(values[operand]);
      Tensors results = bind_call(node.call(), operands);
      if (last_reader[id] > id) call_results.emplace(id, std::move(results));
    } else {
      Refs<Tensor> operands;
      for (const NodeId operand : node.operands) operands.push_back(values[operand]);
      values[id] = rule(node, operands);
    }
    for (const NodeId operand : node.operands) {
      if (last_reader[operand] == id) values[operand] = Tensor();
    }
    if (last_reader[id] <= id) values[id] = Tensor();
  }
  std::vector<Tensor> results;
  results.reserve(graph.outputs.size());
  for (const NodeId output : graph.outputs) results.push_back(values[output]);
  return results;
}

}  // namespace tenfold
