#include "schedules/src/kernel/size_algebra.h"

#include "runtime/src/core/dim_polynomial.h"

namespace tenfold {
namespace {

Dim leading_term(Dim size) {
  return symbolic::intern(symbolic::Polynomial{*symbolic::expand(size).begin()});
}

}  // namespace

std::optional<Dim> cofactor(Dim a, Dim b) {
  if (a.is_static() && b.is_static()) {
    return a.bits() % b.bits() == 0 ? std::optional<Dim>(a.bits() / b.bits()) : std::nullopt;
  }
  // Long division, in which each round removes the leading term.
  const Dim divisor = leading_term(b);
  Dim total = 0;
  while (a != 0) {
    const std::optional<Dim> part = symbolic::exact_quotient(leading_term(a), divisor);
    if (!part) return std::nullopt;
    total = total + *part;
    a = a - (*part * b);
  }
  return total;
}

Dim magnitude(Dim size) { return maximum(size, -size); }

std::strong_ordering compare_forms(Dim a, Dim b) {
  if (a == b || (a.is_static() && b.is_static())) return a.bits() <=> b.bits();
  if (a.is_static() != b.is_static()) return b.is_static() <=> a.is_static();
  return to_string(a) <=> to_string(b);
}

}  // namespace tenfold
