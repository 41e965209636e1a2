#include "graph/src/ir/footprint.h"

#include <unordered_set>

#include "graph/src/calls/graph_call.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

/// The call itself, its list of result types and its empty cache.
constexpr std::size_t bytes_of_a_call = 512;

class Meter {
 public:
  void add(const Call& call) {
    if (!seen_.insert(&call).second) return;
    total_ += bytes_of_a_call;
    if (call.kind() == Call::Kind::Extension) return;
    for (const Graph& graph : static_cast<const GraphCall&>(call).graphs()) add(graph);
  }

  void add(const Graph& graph) { waiting_.push_back(&graph); }

  std::size_t finish() {
    while (!waiting_.empty()) {
      const Graph& graph = *waiting_.back();
      waiting_.pop_back();
      total_ += graph.nodes.capacity() * sizeof(Node) + graph.outputs.capacity() * sizeof(NodeId) +
                graph.constraints.capacity() * sizeof(Constraint);
      for (const Node& node : graph.nodes) add(node);
    }
    return total_;
  }

 private:
  void add(const Node& node) {
    if (node.shared_attributes) total_ += sizeof(Attributes) / node.shared_attributes.use_count();
    if (node.is(Op::Call)) add(*node.call());
    if (!node.constant.defined() || node.is_capture()) return;
    const TensorImpl& constant = TensorImpl::of(node.constant);
    if (constant.references == 1) total_ += sizeof(TensorImpl) + byte_count(constant.type);
  }

  std::size_t total_ = 0;
  std::vector<const Graph*> waiting_;
  std::unordered_set<const Call*> seen_;
};

}  // namespace

std::size_t held_bytes(const Graph& graph) {
  Meter meter;
  meter.add(graph);
  return meter.finish();
}

std::size_t held_bytes(const CallRef& call) {
  Meter meter;
  if (call) meter.add(*call);
  return meter.finish();
}

}  // namespace tenfold
