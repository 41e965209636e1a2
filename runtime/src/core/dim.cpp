#include "tenfold/dim.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <ostream>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/src/core/dim_piecewise.h"
#include "runtime/src/core/dim_polynomial.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

using symbolic::add_scaled;
using symbolic::add_term;
using symbolic::Atom;
using symbolic::expand;
using symbolic::intern;
using symbolic::Monomial;
using symbolic::Polynomial;

bool both_static(Dim a, Dim b) { return a.is_static() && b.is_static(); }
bool is_nonnegative(Dim a) { return is_less_equal(0, a) == Truth::Yes; }

[[noreturn]] void throw_overflow(Dim a, char sign, Dim b) {
  fail<ShapeError>("the size {} {} {} overflows 64 bits", a, sign, b);
}

std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

std::int64_t floor_remainder(std::int64_t a, std::int64_t b) {
  const std::int64_t rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

std::string as_operand(Dim a) {
  const Polynomial terms = expand(a);
  const bool is_one_atom =
      terms.size() == 1 && terms.begin()->first.size() == 1 && terms.begin()->second == 1;
  return a.is_static() || is_one_atom ? to_string(a) : "(" + to_string(a) + ")";
}

Dim quotient_atom(Dim a, Dim b) {
  return intern(Atom{Atom::Kind::Quotient, fmt::format("({} // {})", as_operand(a), as_operand(b)),
                     a, b, is_nonnegative(a) && is_nonnegative(b)});
}

/// Whole multiples of the divisor move out of the quotient and shared factors cancel, so that equal
/// quotients have one form.
Dim divide_by_positive(Dim a, std::int64_t divisor) {
  Polynomial whole;
  Polynomial rest;
  std::int64_t shared = divisor;
  for (const auto& [monomial, coefficient] : expand(a)) {
    add_term(whole, monomial, floor_quotient(coefficient, divisor));
    add_term(rest, monomial, floor_remainder(coefficient, divisor));
    if (!monomial.empty()) shared = std::gcd(shared, coefficient);
  }
  Polynomial reduced;
  for (const auto& [monomial, coefficient] : rest)
    add_term(reduced, monomial, coefficient / shared);
  const Dim numerator = intern(std::move(reduced));
  divisor /= shared;
  const bool vanishes =
      is_nonnegative(numerator) && is_less_equal(numerator, divisor - 1) == Truth::Yes;
  return intern(std::move(whole)) + (vanishes ? Dim(0) : quotient_atom(numerator, divisor));
}

/// p // d + (p + 1) // d + ... + (p + d - 1) // d is p, by Hermite's identity. So the strided
/// slices that make up an axis have its size together.
Polynomial with_strides_joined(Polynomial sum) {
  // Each quotient has a constant of its own in [0, d), so d of them are all.
  std::map<std::tuple<std::int64_t, std::int64_t, std::int64_t>, std::vector<Monomial>> families;
  for (const auto& [monomial, coefficient] : Polynomial(sum)) {
    if (monomial.size() != 1 || monomial[0]->kind != Atom::Kind::Quotient) continue;
    const Dim divisor = monomial[0]->right;
    if (!divisor.is_static() || divisor.value() > std::ssize(sum)) continue;
    Polynomial whole = expand(monomial[0]->left);
    whole.erase(Monomial{});
    std::vector<Monomial>& family = families[{intern(whole).bits(), divisor.value(), coefficient}];
    family.push_back(monomial);
    if (std::ssize(family) < divisor.value()) continue;
    for (const Monomial& member : family) add_term(sum, member, -coefficient);
    sum = add_scaled(std::move(sum), whole, coefficient);
  }
  return sum;
}

/// The two sizes of which `a` is the extremum, if it is one of this kind plus other terms.
std::optional<std::pair<Dim, Dim>> as_extremum(Atom::Kind kind, Dim a) {
  const Atom::Kind opposite =
      kind == Atom::Kind::Minimum ? Atom::Kind::Maximum : Atom::Kind::Minimum;
  const Polynomial terms = expand(a);
  for (const auto& [monomial, coefficient] : terms) {
    if (monomial.size() != 1 || monomial[0]->kind != (coefficient > 0 ? kind : opposite)) continue;
    Polynomial others = terms;
    others.erase(monomial);
    const Dim rest = intern(std::move(others));
    return std::pair(rest + (monomial[0]->left * coefficient),
                     rest + (monomial[0]->right * coefficient));
  }
  return std::nullopt;
}

Dim extremum_atom(Atom::Kind kind, Dim a, Dim b) {
  const bool least = kind == Atom::Kind::Minimum;
  if (to_string(a) < to_string(b)) std::swap(a, b);
  const bool nonnegative =
      least ? is_nonnegative(a) && is_nonnegative(b) : is_nonnegative(a) || is_nonnegative(b);
  return intern(
      Atom{kind, fmt::format("{}({}, {})", least ? "min" : "max", a, b), a, b, nonnegative});
}

/// Each kink is written as the size of a slice would be, so a repeated step soon meets its own
/// sizes again.
Dim flattened(Dim size) {
  const std::optional<symbolic::Piecewise> pieces = symbolic::as_piecewise(expand(size));
  if (!pieces) return size;
  const Dim t = intern(pieces->base);
  Dim flat = pieces->offset + (pieces->slope * t);
  for (const auto& [place, change] : pieces->kinks) {
    const Dim beyond = change.value() > 0 ? extremum_atom(Atom::Kind::Maximum, t - place, 0)
                                          : t - extremum_atom(Atom::Kind::Minimum, t, place);
    flat = flat + (change * beyond);
  }
  return flat;
}

// Each level takes an atom away.
// NOLINTNEXTLINE(misc-no-recursion)
Dim extremum(Atom::Kind kind, Dim a, Dim b) {
  const bool least = kind == Atom::Kind::Minimum;
  if (is_less_equal(a, b) == Truth::Yes) return least ? a : b;
  if (is_less_equal(b, a) == Truth::Yes) return least ? b : a;
  // As max(max(n - 1, 0) - 1, 0) is max(n - 2, 0), a slice of a slice has the size of one slice.
  for (const auto& [nested, other] : {std::pair(a, b), std::pair(b, a)}) {
    const auto parts = as_extremum(kind, nested);
    if (!parts) continue;
    const auto never_wins = [&](Dim part) {
      return (least ? is_less_equal(other, part) : is_less_equal(part, other)) == Truth::Yes;
    };
    if (never_wins(parts->second)) return extremum(kind, parts->first, other);
    if (never_wins(parts->first)) return extremum(kind, parts->second, other);
  }
  return extremum_atom(kind, a, b);
}

Dim flat_extremum(Atom::Kind kind, Dim a, Dim b) {
  const Dim size = extremum(kind, a, b);
  const bool nests = symbolic::has_extremum(expand(a)) || symbolic::has_extremum(expand(b));
  if (!nests || size == a || size == b) return size;
  // Products of a short nest are easier to bound than those of its flat form.
  const Dim flat = flattened(size);
  return to_string(flat).size() < fmt::formatted_size("min({}, {})", a, b) ? flat : size;
}

}  // namespace

void Dim::throw_out_of_range(const std::string& value) {
  fail<ShapeError>("the size {} overflows: sizes lie in [-2^62, 2^63)", value);
}

void Dim::throw_symbolic() const {
  fail<ShapeError>(
      "the size {} is symbolic, but an integer is needed here; in C++, shape()[axis] "
      "gives a Dim, which ops take as they do integers",
      *this);
}

Dim symbol(std::string_view name) {
  // Expressions are told apart by their text, so a name must not look like one.
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           static_cast<unsigned char>(c) > 127;
  };
  if (name.empty() || is_digit(name.front()) || !std::ranges::all_of(name, is_allowed)) {
    fail<ArgumentError>(
        "symbol: \"{}\" is not a name; use letters and underscores, and digits after the first",
        name);
  }
  return intern(Atom{Atom::Kind::Symbol, std::string(name)});
}

Dim operator+(Dim a, Dim b) {
  if (!both_static(a, b)) return intern(with_strides_joined(add_scaled(expand(a), expand(b), 1)));
  std::int64_t result = 0;
  if (__builtin_add_overflow(a.bits(), b.bits(), &result)) throw_overflow(a, '+', b);
  return result;
}

Dim operator-(Dim a, Dim b) {
  if (!both_static(a, b)) return intern(add_scaled(expand(a), expand(b), -1));
  std::int64_t result = 0;
  if (__builtin_sub_overflow(a.bits(), b.bits(), &result)) throw_overflow(a, '-', b);
  return result;
}

Dim operator-(Dim a) { return Dim(0) - a; }

Dim operator*(Dim a, Dim b) {
  if (!both_static(a, b)) return intern(symbolic::product(expand(a), expand(b)));
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a.bits(), b.bits(), &result)) throw_overflow(a, '*', b);
  return result;
}

Dim operator/(Dim a, Dim b) {
  if (a == 0 || b == 0) return 0;
  if (both_static(a, b)) return floor_quotient(a.bits(), b.bits());
  if (b.is_static()) return divide_by_positive(b.bits() < 0 ? -a : a, std::abs(b.bits()));
  // n m // n is m only where n is not 0.
  if (const std::optional<Dim> exact = symbolic::exact_quotient(a, b); exact && is_nonnegative(b)) {
    return *exact * minimum(b, 1);
  }
  return quotient_atom(a, b);
}

Dim operator%(Dim a, Dim b) {
  if (a == 0 || b == 0) return 0;
  if (both_static(a, b)) return floor_remainder(a.bits(), b.bits());
  if (b.is_static()) return a - (b * (a / b));
  if (a == b || symbolic::exact_quotient(a, b)) return 0;
  return intern(Atom{Atom::Kind::Remainder, fmt::format("({} % {})", as_operand(a), as_operand(b)),
                     a, b, is_nonnegative(b)});
}

Dim minimum(Dim a, Dim b) {
  if (both_static(a, b)) return a.bits() < b.bits() ? a : b;
  return flat_extremum(Atom::Kind::Minimum, a, b);
}

Dim maximum(Dim a, Dim b) {
  if (both_static(a, b)) return a.bits() < b.bits() ? b : a;
  return flat_extremum(Atom::Kind::Maximum, a, b);
}

Dim symbolic::combine(Atom::Kind kind, Dim a, Dim b) {
  if (kind == Atom::Kind::Quotient) return a / b;
  if (kind == Atom::Kind::Remainder) return a % b;
  return kind == Atom::Kind::Minimum ? minimum(a, b) : maximum(a, b);
}

// Interning limits how deep atoms nest.
// NOLINTNEXTLINE(misc-no-recursion)
Dim substitute(Dim dim, const std::map<std::string, Dim, std::less<>>& values) {
  if (dim.is_static()) return dim;
  Dim total = 0;
  for (const auto& [monomial, coefficient] : expand(dim)) {
    Dim term = coefficient;
    for (const Atom* atom : monomial) {
      if (atom->kind != Atom::Kind::Symbol) {
        term = term * symbolic::combine(atom->kind, substitute(atom->left, values),
                                        substitute(atom->right, values));
        continue;
      }
      const auto found = values.find(atom->text);
      const Dim value = found == values.end() ? symbol(atom->text) : found->second;
      if (is_less_equal(0, value) == Truth::No) {
        fail<ShapeError>("substitute: the symbol {} is a size, so it cannot be {}", atom->text,
                         value);
      }
      term = term * value;
    }
    total = total + term;
  }
  return total;
}

std::string to_string(Dim dim) {
  return dim.is_static() ? std::to_string(dim.bits()) : symbolic::to_string(expand(dim));
}

std::ostream& operator<<(std::ostream& stream, Dim dim) { return stream << to_string(dim); }

}  // namespace tenfold
