#include "autodiff/src/calls/symbolic_jit.h"

#include <algorithm>
#include <string>

#include "autodiff/src/calls/derivation.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/core/fail.h"

namespace tenfold {

bool takes_any_size(const JitCall& call) {
  const Graph& body = call.body();
  return std::any_of(body.nodes.begin(), body.nodes.begin() + body.input_count,
                     [](const Node& input) { return !is_static(input.type.shape); });
}

std::vector<Constraint> further_constraints(const Graph& derived, const Graph& original) {
  std::vector<Constraint> further = derived.constraints;
  std::erase_if(further, [&](const Constraint& constraint) {
    return std::ranges::count(original.constraints, constraint) != 0;
  });
  return further;
}

bool all_hold(std::span<const Constraint> constraints, const Substitution& sizes) {
  return std::ranges::all_of(constraints, [&](const Constraint& constraint) {
    const Dim left = substitute(constraint.left, sizes);
    const Dim right = substitute(constraint.right, sizes);
    const bool is_equality = constraint.relation == Constraint::Relation::Equal;
    return (is_equality ? is_equal(left, right) : is_less_equal(left, right)) != Truth::No;
  });
}

CallRef at_sizes(const JitCall& call, const Substitution& sizes) {
  std::string key = key_of(Derivation::AtSizes);
  for (const auto& [name, size] : sizes) key += fmt::format(" {}={}", name, size);
  return *call.derived(std::move(key),
                       [&] { return call.with_graphs(only(with_sizes(call.body(), sizes))); });
}

Dim batch_symbol(const Graph& graph) {
  const std::vector<Dim> used = symbols_of(graph);
  Dim batch = symbol("batch");
  for (int number = 2; std::ranges::count(used, batch) != 0; ++number)
    batch = symbol(fmt::format("batch{}", number));
  return batch;
}

}  // namespace tenfold
