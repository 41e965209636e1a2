#include "codegen/src/halide/pipeline/run_time_sizes.h"

#include <ranges>

#include "runtime/src/core/dim_polynomial.h"
#include "runtime/src/core/fail.h"

namespace tenfold::halide {
namespace {

using namespace Halide::Internal;
using Halide::Expr;
using AtomKind = symbolic::Atom::Kind;

Expr as_signed(const Expr& bits) { return Halide::cast<std::int64_t>(bits); }
Expr as_unsigned(const Expr& size) { return Halide::cast<std::uint64_t>(size); }

Expr combine(AtomKind kind, const Expr& a, const Expr& b) {
  if (kind == AtomKind::Minimum) return min(a, b);
  if (kind == AtomKind::Maximum) return max(a, b);
  // Halide's division rounds down only for a positive divisor. Both give 0 for a divisor of 0.
  if (kind == AtomKind::Quotient) return select(b < 0, (-a) / (-b), a / b);
  return select(b < 0, -((-a) % (-b)), a % b);
}

}  // namespace

Expr RunTimeSizes::named(const Expr& value) {
  const std::string& name =
      definitions_.emplace_back(fmt::format("size{}", definitions_.size()), value).first;
  return Variable::make(value.type(), name, Halide::Parameter(value.type(), false, 0, name));
}

// Interning limits how deep atoms nest.
// NOLINTNEXTLINE(misc-no-recursion)
Expr RunTimeSizes::wide_value(Dim size) {
  if (size.is_static()) return make_const(Halide::Int(64), size.value());
  if (const auto known = wide_.find(size.bits()); known != wide_.end()) return known->second;
  // Unsigned, since a part may overflow where the whole does not.
  Expr total = make_zero(Halide::UInt(64));
  for (const auto& [monomial, coefficient] : symbolic::expand(size)) {
    Expr term = make_const(Halide::UInt(64), static_cast<std::uint64_t>(coefficient));
    for (const symbolic::Atom* atom : monomial) {
      // The name of a kernel's symbol is a letter and its number.
      term *=
          atom->kind == AtomKind::Symbol
              ? Load::make(Halide::UInt(64), sizes_name, std::stoi(atom->text.substr(1)), {}, {},
                           const_true(), {})
              : as_unsigned(combine(atom->kind, wide_value(atom->left), wide_value(atom->right)));
    }
    total += term;
  }
  return wide_[size.bits()] = named(as_signed(total));
}

Expr RunTimeSizes::of(Dim size) {
  if (size.is_static()) return static_cast<int>(size.value());
  Expr& narrow = narrow_[size.bits()];
  if (!narrow.defined()) narrow = named(Halide::cast<int>(wide_value(size)));
  return narrow;
}

Expr RunTimeSizes::define(const Expr& value) {
  const Expr simple = simplify(Halide::cast<int>(value));
  return is_const(simple) || simple.as<Variable>() != nullptr ? simple : named(simple);
}

Stmt RunTimeSizes::defined_around(Stmt body) const {
  for (const auto& [name, value] : std::views::reverse(definitions_))
    body = LetStmt::make(name, value, body);
  return body;
}

Expr wide(const Expr& size) { return as_signed(size); }

Expr ceiling_quotient(const Expr& count, const Expr& divisor) { return (count - 1) / divisor + 1; }

}  // namespace tenfold::halide
