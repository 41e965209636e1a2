#include "graph/src/sizes/size_reads.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "graph/src/calls/graph_call.h"
#include "graph/src/calls/subgraph.h"
#include "graph/src/sizes/substituted_constraint.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/read_size.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/substitution.h"

namespace tenfold {
namespace {

bool is_read(const Node& node) { return node.is(Op::ReadSize); }

/// All the inputs of `graph`, and what `roots` need. Those are its outputs.
Graph part_of(const Graph& graph, std::span<const NodeId> roots) {
  Graph part;
  NodeCopier copier(graph, part);
  for (NodeId id = 0; id < graph.input_count; ++id) copier.replace_by_input(id);
  part.outputs = copier.copy(roots);
  return part;
}

Graph without_reads(const Graph& graph) {
  std::vector<NodeId> roots = graph.outputs;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].can_fail() && !is_read(graph[id])) roots.push_back(id);
  }
  Graph rest = part_of(graph, roots);
  rest.outputs.resize(graph.outputs.size());
  return rest;
}

}  // namespace

bool reads_sizes(const Graph& graph) { return std::ranges::any_of(graph.nodes, is_read); }

std::vector<NodeId> size_reads(const Graph& graph) {
  std::vector<NodeId> reads;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_read(graph[id])) reads.push_back(id);
  }
  return reads;
}

std::vector<std::vector<Constraint>> constraints_by_read(const Graph& graph) {
  std::unordered_map<std::int64_t, std::size_t> counts;
  for (const NodeId id : size_reads(graph)) {
    const std::size_t count = counts.size() + 1;
    ensure(counts.emplace(graph[id].get<SizeAttributes>().size.bits(), count).second,
           "a graph reads each size once");
  }
  if (counts.empty()) return {graph.constraints};
  std::vector<std::vector<Constraint>> groups(counts.size() + 1);
  for (const Constraint& constraint : graph.constraints) {
    std::vector<Dim> symbols;
    collect_symbols(constraint.left, symbols);
    collect_symbols(constraint.right, symbols);
    std::size_t needed = 0;
    for (const Dim symbol : symbols) {
      const auto found = counts.find(symbol.bits());
      if (found != counts.end()) needed = std::max(needed, found->second);
    }
    groups[needed].push_back(constraint);
  }
  return groups;
}

void refuse_size_reads(std::string_view op, const Graph& graph) {
  if (!reads_sizes(graph)) return;
  fail<UnsupportedError>(
      "{0}: dynamic_truncate cannot take a size that is computed in, or passed into, a loop or a "
      "branch. Compute the size before the {0} and capture it, or keep the shape and mask the "
      "rest, as in where(arange(n) < size, x, 0)",
      op);
}

CallRef with_sizes_read(const CallRef& call, std::span<const Tensor> operands) {
  if (call->kind() != Call::Kind::Checkpoint && call->kind() != Call::Kind::Custom) return call;
  const auto& function = static_cast<const GraphCall&>(*call);
  if (function.graphs().empty() || !reads_sizes(function.graphs()[0])) return call;
  const Graph& body = function.graphs()[0];
  // Sizes have no derivatives, so nothing of this is kept for a backward pass.
  Tensors values;
  values.reserve(operands.size());
  for (const Tensor& x : operands) {
    values.push_back(is_inexact(x.dtype()) ? bind(Op::StopGradient, {}, {x}) : x);
  }
  Substitution sizes;
  replay_reading_sizes(part_of(body, size_reads(body)), values, sizes);
  return function.with_graphs(only(with_sizes(without_reads(body), sizes)));
}

SizeReader::SizeReader(const Graph& graph, Substitution& sizes)
    : sizes_(sizes), constraints_(constraints_by_read(graph)) {
  assume_next_constraints();
}

void SizeReader::assume_next_constraints() {
  for (const Constraint& constraint : constraints_[next_constraints_++]) {
    if (auto open = substituted(constraint, sizes_))
      require(active_interpreter(), std::move(*open));
  }
}

Tensor SizeReader::apply(const Node& node, const Refs<Tensor>& operands, const NodeRule& rule) {
  if (is_read(node)) {
    sizes_[to_string(node.get<SizeAttributes>().size)] = read_size(operands[0]);
    assume_next_constraints();
    return {};
  }
  const SizeMap resize = [&](Dim size) { return substitute(size, sizes_); };
  const Node sized = Node::primitive(node.op, map_sizes(node.attributes(), resize), node.operands,
                                     map_sizes(node.type, resize));
  return conformed(rule(sized, operands), sized.type.shape);
}

Tensors SizeReader::apply(const CallRef& call, std::span<const Tensor> operands) const {
  const CallRef sized = call->with_sizes(sizes_);
  return bind_call(sized ? sized : call, operands);
}

}  // namespace tenfold
