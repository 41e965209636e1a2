#include "runtime/src/core/dim_bounds.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "tenfold/error.h"

namespace tenfold::symbolic {
namespace {

bool is_nonnegative(const Monomial& monomial) {
  return std::ranges::all_of(monomial, &Atom::is_nonnegative);
}

bool is_plainly_nonnegative(const Polynomial& polynomial) {
  return std::ranges::all_of(
      polynomial, [](const auto& term) { return term.second > 0 && is_nonnegative(term.first); });
}

/// A term, as `coefficient * others * atom` with `others` at least 0, whose atom has bounds.
struct BoundedTerm {
  Monomial monomial;
  Monomial others;
  const Atom* atom;
  std::int64_t coefficient;

  /// True if the term is the lesser of what its atom's two operands would make it.
  bool is_lesser_of_two() const {
    return atom->kind == (coefficient > 0 ? Atom::Kind::Minimum : Atom::Kind::Maximum);
  }
  /// Splitting into both cases loses nothing, so it goes first; then outer atoms before inner.
  auto priority() const { return std::tuple(is_lesser_of_two(), atom->depth); }
};

bool has_bounds(const Atom& atom, std::int64_t coefficient) {
  switch (atom.kind) {
    case Atom::Kind::Symbol: return false;
    case Atom::Kind::Quotient:
      return atom.right.is_static() || (coefficient < 0 && atom.is_nonnegative);
    case Atom::Kind::Remainder: return coefficient < 0 && atom.is_nonnegative;
    case Atom::Kind::Minimum:
    case Atom::Kind::Maximum: break;
  }
  return true;
}

std::optional<BoundedTerm> term_to_bound(const Polynomial& polynomial) {
  std::optional<BoundedTerm> best;
  for (const auto& [monomial, coefficient] : polynomial) {
    for (const Atom* atom : monomial) {
      if (!has_bounds(*atom, coefficient)) continue;
      BoundedTerm term{monomial, monomial, atom, coefficient};
      term.others.erase(std::ranges::find(term.others, atom));
      if (is_nonnegative(term.others) && (!best || term.priority() > best->priority())) {
        best = std::move(term);
      }
    }
  }
  return best;
}

/// `steps` limits both the time and the depth.
// NOLINTNEXTLINE(misc-no-recursion)
bool prove_nonnegative(Polynomial rest, int& steps) {
  if (is_plainly_nonnegative(rest)) return true;
  const std::optional<BoundedTerm> term = term_to_bound(rest);
  if (!term || --steps < 0) return false;
  rest.erase(term->monomial);
  const Atom& atom = *term->atom;
  const Polynomial factor = {{term->others, term->coefficient}};
  const auto with = [&](Dim bound) { return add_scaled(rest, product(factor, expand(bound)), 1); };

  if (term->is_lesser_of_two()) {
    return prove_nonnegative(with(atom.left), steps) && prove_nonnegative(with(atom.right), steps);
  }
  if (atom.kind == Atom::Kind::Minimum || atom.kind == Atom::Kind::Maximum) {
    return prove_nonnegative(with(atom.left), steps) || prove_nonnegative(with(atom.right), steps);
  }
  if (atom.kind == Atom::Kind::Remainder) return prove_nonnegative(with(atom.right), steps);
  if (!atom.right.is_static()) return prove_nonnegative(with(atom.left), steps);

  // k (p // k) lies in [p - k + 1, p], and an integer is at least 0 if k times it exceeds -k.
  const std::int64_t divisor = atom.right.bits();
  rest = add_scaled(expand(divisor - 1), rest, divisor);
  return prove_nonnegative(with(term->coefficient > 0 ? atom.left - (divisor - 1) : atom.left),
                           steps);
}

}  // namespace

bool bounds_show_nonnegative(const Polynomial& polynomial) {
  int steps = 200;
  try {
    return prove_nonnegative(polynomial, steps);
  } catch (const ShapeError&) {
    // An overflow inside the proof says nothing about the sizes themselves.
    return false;
  }
}

}  // namespace tenfold::symbolic
