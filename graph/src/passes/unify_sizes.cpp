#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>

#include "graph/src/ir/each_node.h"
#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"
#include "graph/src/sizes/graph_sizes.h"
#include "graph/src/sizes/linear_size.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/dim_polynomial.h"

namespace tenfold {
namespace {

/// The value of `symbol` that makes `difference` 0, if there is an exact one without it.
std::optional<Dim> solve_for(Dim symbol, Dim difference) {
  const std::optional<LinearSize> linear = as_linear_in(symbol, difference);
  if (!linear) return std::nullopt;
  return symbolic::exact_quotient(-linear->rest, linear->scale);
}

class Unifier {
 public:
  explicit Unifier(const Graph& graph) : symbols_(symbols_of(graph)) {
    for_each_node(graph, [&](const Node& node) {
      if (node.is(Op::ReadSize)) collect_symbols(node.get<SizeAttributes>().size, read_later_);
    });
  }

  /// True if the constraint has taken a symbol away.
  bool use(const Constraint& constraint) {
    if (constraint.relation != Constraint::Relation::Equal) return false;
    const Dim difference = substitute(constraint.left - constraint.right, found_);
    std::vector<Dim> present;
    collect_symbols(difference, present);
    // A size that is read from data has no value before that, and must then be checked.
    if (std::ranges::find_first_of(present, read_later_) != present.end()) return false;
    std::optional<std::pair<Dim, Dim>> best;
    for (const Dim symbol : symbols_) {
      if (std::ranges::count(present, symbol) == 0) continue;
      const std::optional<Dim> value = solve_for(symbol, difference);
      if (!value || surely_less(*value, 0)) continue;
      // With n = m + 1 the algebra still knows that n is not 0, which m = n - 1 would lose.
      if (!best || surely_at_most(0, *value)) best.emplace(symbol, *value);
    }
    if (!best) return false;
    const Substitution step{{to_string(best->first), best->second}};
    for (Dim& value : std::views::values(found_)) value = substitute(value, step);
    found_.insert(*step.begin());
    return true;
  }

  const Substitution& found() const { return found_; }

 private:
  std::vector<Dim> symbols_;
  std::vector<Dim> read_later_;
  Substitution found_;
};

std::optional<NodeId> align(Graph& graph, const Node& node) {
  if (!node.is(OpClass::Elementwise)) return std::nullopt;
  NodeIds operands = node.operands;
  for (NodeId& operand : operands) {
    Shape shape = graph[operand].type.shape;
    const Dim* const extents = node.type.shape.end() - shape.size();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1) shape[axis] = extents[axis];
    }
    operand = conformed_node(graph, operand, shape);
  }
  if (operands == node.operands) return std::nullopt;
  return conformed_node(graph, graph.add(node.op, node.attributes(), operands), node.type.shape);
}

Graph align_operands(const Graph& graph) { return rewrite(graph, align); }

}  // namespace

Graph unify_sizes(Graph graph) {
  bool has_symbols = !graph.constraints.empty();
  for_each_node(
      graph, [&](const Node& node) { has_symbols = has_symbols || !is_static(node.type.shape); });
  if (!has_symbols) return graph;
  Unifier unifier(graph);
  for (bool changed = true; changed;) {
    changed = false;
    for (const Constraint& constraint : graph.constraints)
      changed = unifier.use(constraint) || changed;
  }
  return at_every_depth(with_sizes(graph, unifier.found()), align_operands);
}

}  // namespace tenfold
