#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tenfold/dim.h"

// What a symbolic Dim stands for: a sum of integer multiples of products of atoms. Terms are
// ordered by their text, so the form does not depend on what else the process has made.

namespace tenfold::symbolic {

/// A factor that arithmetic cannot take apart. Atoms are interned and never freed.
struct Atom {
  enum class Kind : std::uint8_t { Symbol, Quotient, Remainder, Minimum, Maximum };

  Kind kind;
  std::string text;
  /// The operands, unless it is a symbol.
  Dim left = 0;
  Dim right = 0;
  /// False where that is not known.
  bool is_nonnegative = true;
  /// How many atoms nest in it, itself included.
  int depth = 1;
};

/// What an atom of this kind, which is not Symbol, makes of two sizes.
Dim combine(Atom::Kind kind, Dim a, Dim b);

/// A product of atoms, sorted by text. The empty one is 1.
using Monomial = std::vector<const Atom*>;

struct MonomialOrder {
  bool operator()(const Monomial& a, const Monomial& b) const;
};

/// No coefficient is 0. Arithmetic throws ShapeError if one overflows.
using Polynomial = std::map<Monomial, std::int64_t, MonomialOrder>;

void add_term(Polynomial& sum, const Monomial& monomial, std::int64_t coefficient);

/// `a + scale * b`.
Polynomial add_scaled(Polynomial a, const Polynomial& b, std::int64_t scale);

Polynomial product(const Polynomial& a, const Polynomial& b);

/// The q with `a == q * b` whatever the symbols are, if `b` is one term that divides each of `a`.
std::optional<Dim> exact_quotient(Dim a, Dim b);

Polynomial expand(Dim dim);
std::string to_string(const Polynomial& polynomial);

/// These throw ShapeError if the expression is too large or too deep, which bounds all recursion.
Dim intern(Polynomial polynomial);
Dim intern(Atom atom);

}  // namespace tenfold::symbolic
