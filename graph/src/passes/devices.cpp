#include "graph/src/passes/devices.h"

#include <memory>
#include <unordered_map>

#include <utility>
#include <vector>

#include "graph/src/calls/graph_call.h"
#include "graph/src/ir/each_node.h"
#include "graph/src/passes/passes.h"
#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/extension/retyped_call.h"

namespace tenfold {
namespace {

/// As many elements as are ever folded or compared.
constexpr std::int64_t largest_downloaded = 4096;

class Eraser {
 public:
  explicit Eraser(Device runs_on) : runs_on_(runs_on) {}

  Graph erase(const Graph& graph) {
    Graph result{
        .input_count = graph.input_count, .constraints = graph.constraints, .hints = graph.hints};
    std::vector<NodeId> renamed;
    renamed.reserve(graph.nodes.size());
    for (Node node : graph.nodes) {
      for (NodeId& operand : node.operands) operand = renamed[operand];
      renamed.push_back(node.is(Op::Transfer) ? node.operands[0]
                                              : result.add(erase(std::move(node))));
    }
    for (const NodeId output : graph.outputs) result.outputs.push_back(renamed[output]);
    return result;
  }

 private:
  template <class Typed>
  static void retype(Node& node) {
    Typed attributes = node.get<Typed>();
    attributes.type.device = cpu();
    node.shared_attributes = std::make_shared<const Attributes>(std::move(attributes));
  }

  Node erase(Node node) {
    node.type.device = cpu();
    if (node.kind == Node::Kind::Constant && node.size() <= largest_downloaded) {
      node.constant = node.constant.to(cpu());
    }
    if (node.is(Op::Full)) retype<FullAttributes>(node);
    if (node.is(Op::Iota)) retype<IotaAttributes>(node);
    if (node.is(Op::Result)) retype<ResultAttributes>(node);
    if (node.is(Op::Call)) node.shared_attributes = erase_call(node);
    return node;
  }

  std::shared_ptr<const Attributes> erase_call(const Node& node) {
    if (const auto known = calls_.find(node.call()); known != calls_.end()) return known->second;
    CallRef erased;
    if (const GraphCall* const call = graph_call_of(node)) {
      std::vector<Graph> graphs;
      for (const Graph& inner : call->graphs()) graphs.push_back(erase(inner));
      erased = call->with_graphs(std::move(graphs));
    } else {
      erased = std::make_shared<RetypedCall>(node.call(), runs_on_);
    }
    return calls_[node.call()] = std::make_shared<const Attributes>(CallAttributes{erased});
  }

  Device runs_on_;
  std::unordered_map<CallRef, std::shared_ptr<const Attributes>> calls_;
};

}  // namespace

Device device_of(const Graph& graph) {
  Device found = cpu();
  for_each_node(graph, [&](const Node& node) {
    const Device device = node.type.device;
    if (device.is_cpu() || device == found) return;
    if (!found.is_cpu()) {
      fail<DeviceError>(
          "jit: the function uses both {} and {}, but a compiled function runs on one GPU; compile "
          "a function for each, and call to() between them",
          found, device);
    }
    found = device;
  });
  return found;
}

Graph erase_devices(const Graph& graph, Device runs_on) {
  const InterpreterScope eager(nullptr);
  // Tracing would find that a large constant is not where its node's type says, so it comes first.
  return Eraser(runs_on).erase(expand_to_primitives(graph));
}

}  // namespace tenfold
