#include "graph/src/sizes/substituted_constraint.h"

#include <string>
#include <vector>

#include "runtime/src/core/fail.h"

namespace tenfold {

std::optional<Constraint> substituted(const Constraint& constraint, const Substitution& sizes) {
  const bool is_equality = constraint.relation == Constraint::Relation::Equal;
  const Dim left = substitute(constraint.left, sizes);
  const Dim right = substitute(constraint.right, sizes);
  const Truth truth = is_equality ? is_equal(left, right) : is_less_equal(left, right);
  if (truth == Truth::Yes) return std::nullopt;
  if (truth == Truth::Unknown) return Constraint{constraint.relation, left, right, constraint.op};
  std::vector<Dim> symbols;
  collect_symbols(constraint.left, symbols);
  collect_symbols(constraint.right, symbols);
  std::string values;
  for (const Dim symbol : symbols) {
    const Dim value = substitute(symbol, sizes);
    if (value != symbol)
      values += fmt::format("{}{} = {}", values.empty() ? "" : " and ", symbol, value);
  }
  fail<ShapeError>("{}: it requires {} {} {}, but with {} these are {} and {}", constraint.op,
                   constraint.left, is_equality ? "==" : "<=", constraint.right, values, left,
                   right);
}

}  // namespace tenfold
