#include "runtime/src/core/dim_piecewise.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "runtime/src/core/dim_bounds.h"
#include "tenfold/error.h"

// Every Dim here is an integer, whose arithmetic throws where it overflows.

namespace tenfold::symbolic {
namespace {

/// These keep each question cheap. An extremum that lies deeper counts as a size of its own.
constexpr std::size_t most_kinks = 64;
constexpr int most_levels = 4;

bool is_extremum(const Monomial& monomial) {
  return monomial.size() == 1 &&
         (monomial[0]->kind == Atom::Kind::Minimum || monomial[0]->kind == Atom::Kind::Maximum);
}

Dim value_at(const Piecewise& f, Dim t) {
  Dim value = f.offset + (f.slope * t);
  for (const auto& [place, change] : f.kinks) value = value + (change * maximum(t - place, 0));
  return value;
}

/// Terms that are no constant, as a multiple of a base that all their multiples share.
Piecewise as_line(Polynomial terms) {
  if (terms.empty()) return {};
  std::int64_t factor = 0;
  for (const auto& term : terms) factor = std::gcd(factor, term.second);
  if (terms.begin()->second < 0) factor = -factor;
  for (auto& term : terms) term.second /= factor;
  if (bounds_show_nonnegative(terms)) return {.base = std::move(terms), .slope = factor};
  if (Polynomial negated = add_scaled({}, terms, -1); bounds_show_nonnegative(negated)) {
    return {.base = std::move(negated), .slope = -factor};
  }
  return {.base = std::move(terms), .base_is_nonnegative = false, .slope = factor};
}

/// `f + scale * g`, if they have one base.
std::optional<Piecewise> sum_of(Piecewise f, const Piecewise& g, std::int64_t scale) {
  if (f.base.empty()) {
    f.base = g.base;
    f.base_is_nonnegative = g.base_is_nonnegative;
  }
  if (!g.base.empty() && g.base != f.base) return std::nullopt;
  f.offset = f.offset + (g.offset * scale);
  f.slope = f.slope + (g.slope * scale);
  for (const auto& [place, change] : g.kinks) f.kinks[place] = f.kinks[place] + (change * scale);
  std::erase_if(f.kinks, [](const auto& kink) { return kink.second == 0; });
  if (f.kinks.size() > most_kinks) return std::nullopt;
  return f;
}

/// Those of `f`, and the integers on both sides of where the line of each piece meets 0.
std::set<std::int64_t> kinks_and_crossings(const Piecewise& f) {
  std::set<std::int64_t> places;
  Dim offset = f.offset;
  Dim slope = f.slope;
  const auto add_crossing = [&] {
    const Dim before = -offset / slope;
    places.insert({before.value(), (before + 1).value()});
  };
  add_crossing();
  for (const auto& [place, change] : f.kinks) {
    places.insert(place);
    offset = offset - (change * place);
    slope = slope + change;
    add_crossing();
  }
  return places;
}

/// max(f, 0) at every integer.
Piecewise positive_part(const Piecewise& f) {
  const auto at = [&](Dim t) { return maximum(value_at(f, t), 0); };
  const std::set<std::int64_t> places = kinks_and_crossings(f);
  const Dim first = f.base_is_nonnegative ? 0 : Dim(*places.begin()) - 1;
  const Dim slope = at(first + 1) - at(first);
  Piecewise part{f.base, f.base_is_nonnegative, at(first) - (slope * first), slope};
  for (const Dim t : places) {
    if (t.value() <= first.value()) continue;
    const Dim change = at(t + 1) - (2 * at(t)) + at(t - 1);
    if (change != 0) part.kinks.emplace(t.value(), change);
  }
  return part;
}

std::optional<Piecewise> pieces_of(const Polynomial& polynomial, int levels);

/// max(a, b) is b + max(a - b, 0), and min(a, b) is a - max(a - b, 0).
// NOLINTNEXTLINE(misc-no-recursion)
std::optional<Piecewise> pieces_of(const Atom& extremum, int levels) {
  const std::optional<Piecewise> a = pieces_of(expand(extremum.left), levels);
  const std::optional<Piecewise> b = pieces_of(expand(extremum.right), levels);
  if (!a || !b) return std::nullopt;
  const std::optional<Piecewise> difference = sum_of(*a, *b, -1);
  if (!difference) return std::nullopt;
  const Piecewise excess = positive_part(*difference);
  return extremum.kind == Atom::Kind::Maximum ? sum_of(*b, excess, 1) : sum_of(*a, excess, -1);
}

// NOLINTNEXTLINE(misc-no-recursion)
std::optional<Piecewise> pieces_of(const Polynomial& polynomial, int levels) {
  std::optional<Piecewise> total = Piecewise{};
  Polynomial others;
  for (const auto& [monomial, coefficient] : polynomial) {
    std::optional<Piecewise> term;
    if (monomial.empty()) term = Piecewise{.offset = 1};
    if (levels > 0 && is_extremum(monomial)) term = pieces_of(*monomial[0], levels - 1);
    if (!term) {
      others.emplace(monomial, coefficient);
      continue;
    }
    total = sum_of(std::move(*total), *term, coefficient);
    if (!total) return std::nullopt;
  }
  return sum_of(std::move(*total), as_line(std::move(others)), 1);
}

}  // namespace

bool has_extremum(const Polynomial& polynomial) {
  return std::ranges::any_of(polynomial, [](const auto& term) { return is_extremum(term.first); });
}

std::optional<Piecewise> as_piecewise(const Polynomial& polynomial) {
  try {
    return pieces_of(polynomial, most_levels);
  } catch (const ShapeError&) {
    return std::nullopt;
  }
}

bool pieces_show_nonnegative(const Polynomial& polynomial) {
  if (!has_extremum(polynomial)) return false;
  try {
    const std::optional<Piecewise> negated = pieces_of(add_scaled({}, polynomial, -1), most_levels);
    if (!negated) return false;
    const Piecewise shortfall = positive_part(*negated);
    return shortfall.offset == 0 && shortfall.slope == 0 && shortfall.kinks.empty();
  } catch (const ShapeError&) {
    return false;
  }
}

}  // namespace tenfold::symbolic
