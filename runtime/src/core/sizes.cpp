#include "runtime/src/core/sizes.h"

#include <algorithm>
#include <utility>

#include "runtime/src/core/dim_polynomial.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

using symbolic::Atom;

thread_local HintScope* innermost_hints = nullptr;

}  // namespace

// Interning limits how deep atoms nest.
// NOLINTNEXTLINE(misc-no-recursion)
void collect_symbols(Dim size, std::vector<Dim>& symbols) {
  if (size.is_static()) return;
  for (const auto& term : symbolic::expand(size)) {
    for (const Atom* atom : term.first) {
      if (atom->kind != Atom::Kind::Symbol) {
        collect_symbols(atom->left, symbols);
        collect_symbols(atom->right, symbols);
      } else if (const Dim found = symbol(atom->text); std::ranges::count(symbols, found) == 0) {
        symbols.push_back(found);
      }
    }
  }
}

bool is_symbol(Dim size) {
  std::vector<Dim> symbols;
  collect_symbols(size, symbols);
  return symbols.size() == 1 && symbols[0] == size;
}

SizeValues::SizeValues(const Substitution& values) {
  for (const auto& [name, value] : values) set(symbol(name), value.value());
}

void SizeValues::set(Dim symbol, std::int64_t value) {
  symbols_.emplace(to_string(symbol), value);
  known_.emplace(symbol.bits(), value);
}

Shape SizeValues::operator()(const Shape& shape) const {
  Shape values = shape;
  for (Dim& extent : values) extent = (*this)(extent);
  return values;
}

bool SizeValues::holds(const Constraint& constraint) const {
  const std::int64_t left = (*this)(constraint.left);
  const std::int64_t right = (*this)(constraint.right);
  return constraint.relation == Constraint::Relation::Equal ? left == right : left <= right;
}

// NOLINTNEXTLINE(misc-no-recursion)
std::int64_t SizeValues::work_out(Dim size) const {
  if (const auto found = known_.find(size.bits()); found != known_.end()) return found->second;
  Dim total = 0;
  for (const auto& [monomial, coefficient] : symbolic::expand(size)) {
    Dim term = coefficient;
    for (const Atom* atom : monomial) {
      if (atom->kind != Atom::Kind::Symbol) {
        term = term * symbolic::combine(atom->kind, (*this)(atom->left), (*this)(atom->right));
        continue;
      }
      const auto value = symbols_.find(atom->text);
      if (value == symbols_.end()) {
        fail<ShapeError>("the size {} is needed, but the symbol {} has no value", size, atom->text);
      }
      term = term * value->second;
    }
    total = total + term;
  }
  known_.emplace(size.bits(), total.bits());
  return total.bits();
}

HintScope::HintScope(const Substitution& hints) : given_(hints), outer_(innermost_hints) {
  if (outer_ != nullptr) given_.insert(outer_->given_.begin(), outer_->given_.end());
  values_ = SizeValues(given_);
  innermost_hints = this;
}

HintScope::~HintScope() { innermost_hints = outer_; }

std::int64_t estimate(Dim size) {
  if (size.is_static()) return size.bits();
  SizeValues unhinted;
  SizeValues& values = innermost_hints == nullptr ? unhinted : innermost_hints->values_;
  if (!values.has(size)) {
    std::vector<Dim> symbols;
    collect_symbols(size, symbols);
    for (const Dim unknown : symbols) values.set(unknown, default_hint);
  }
  try {
    return values(size);
  } catch (const ShapeError&) {
    // That the hints overflow says nothing of the real sizes. This leaves room to compute with.
    return std::int64_t{1} << 40;
  }
}

Substitution current_hints() {
  return innermost_hints == nullptr ? Substitution() : innermost_hints->given_;
}

}  // namespace tenfold
