#include "graph/src/passes/control_flow/signature.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace tenfold {

const GraphCall* control_flow_of(const Node& node) {
  const GraphCall* const call = graph_call_of(node);
  if (call == nullptr) return nullptr;
  const Call::Kind kind = call->kind();
  return kind == Call::Kind::Cond || kind == Call::Kind::While || kind == Call::Kind::Scan
             ? call
             : nullptr;
}

bool has_control_flow(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, control_flow_of);
}

BodySignature signature_of(const GraphCall& call) {
  if (call.kind() == Call::Kind::Scan) {
    const ScanForm& form = static_cast<const ScanCall&>(call).form();
    return {.invariants = form.invariants, .carries = form.carries};
  }
  if (call.kind() == Call::Kind::While) {
    const auto& loop = static_cast<const WhileCall&>(call);
    return {.invariants = loop.invariants(), .carries = loop.carries(), .first_body = 1};
  }
  return {.first_operand = call.kind() == Call::Kind::Cond ? 1 : 0,
          .invariants = call.graphs()[0].input_count};
}

CallRef with_signature(const GraphCall& call, std::vector<Graph> graphs, int invariants,
                       int carries) {
  if (call.kind() == Call::Kind::Cond) return std::make_shared<CondCall>(std::move(graphs));
  if (call.kind() == Call::Kind::While) return std::make_shared<WhileCall>(std::move(graphs));
  ScanForm form = static_cast<const ScanCall&>(call).form();
  form.invariants = invariants;
  form.carries = carries;
  return std::make_shared<ScanCall>(std::move(graphs[0]), form);
}

}  // namespace tenfold
