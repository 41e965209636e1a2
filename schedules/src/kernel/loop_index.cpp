#include "schedules/src/kernel/loop_index.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

#include "runtime/src/core/fail.h"
#include "schedules/src/kernel/size_algebra.h"

namespace tenfold {
namespace {

using Kind = LoopIndex::Atom::Kind;

std::string as_factor(Dim size) {
  return size.is_static() || is_symbol(size) ? to_string(size) : "(" + to_string(size) + ")";
}

std::string to_string(const LoopIndex::Atom& atom) {
  if (atom.kind == Kind::Loop) return fmt::format("i{}", atom.loop);
  if (atom.kind == Kind::Clamp) {
    return fmt::format("clamp({}, {}, {})", to_string(*atom.operand), atom.low, atom.high);
  }
  return fmt::format("(({}){}{})", to_string(*atom.operand),
                     atom.kind == Kind::Quotient ? '/' : '%', as_factor(atom.divisor));
}

/// The greatest value of `factor` times something that lies between `low` and `high`.
Dim greatest_multiple(Dim factor, Dim low, Dim high) {
  if (surely_at_most(0, factor)) return factor * high;
  return surely_at_most(factor, 0) ? factor * low : maximum(factor * low, factor * high);
}

/// A positive factor of both.
Dim shared_factor(Dim coefficient, Dim divisor) {
  if (coefficient.is_static() && divisor.is_static())
    return std::gcd(coefficient.value(), divisor.value());
  return surely_at_most(0, coefficient) && cofactor(divisor, coefficient) ? coefficient : 1;
}

/// A whole number of divisors whose removal from `low` leaves at least 0.
Dim whole_divisors(Dim low, Dim divisor) {
  if (divisor.is_static()) return low / divisor;
  if (const std::optional<Dim> exact = cofactor(low, divisor)) return *exact;
  return surely_at_most(0, low) ? 0 : low / divisor;
}

}  // namespace

LoopList members(LoopSet set) {
  LoopList list;
  for (; set != 0; set &= set - 1) list.push_back(std::countr_zero(set));
  return list;
}

std::strong_ordering LoopIndex::Atom::operator<=>(const Atom& other) const {
  auto order = std::tie(kind, loop) <=> std::tie(other.kind, other.loop);
  for (const auto size : {&Atom::divisor, &Atom::low, &Atom::high}) {
    if (std::is_eq(order)) order = compare_forms(this->*size, other.*size);
  }
  return std::is_neq(order) || operand == other.operand ? order : *operand <=> *other.operand;
}

std::strong_ordering LoopIndex::Term::operator<=>(const Term& other) const {
  const auto order = atom <=> other.atom;
  return std::is_neq(order) ? order : compare_forms(coefficient, other.coefficient);
}

std::strong_ordering LoopIndex::operator<=>(const LoopIndex& other) const {
  return constant_ != other.constant_ ? compare_forms(constant_, other.constant_)
                                      : terms_ <=> other.terms_;
}

LoopIndex LoopIndex::loop(int number, Dim extent) {
  return extent == 1 ? LoopIndex(0) : LoopIndex(Atom{.loop = number, .high = extent - 1});
}

Dim LoopIndex::low() const {
  Dim sum = constant_;
  for (const auto& [atom, factor] : terms_)
    sum = sum - greatest_multiple(-factor, atom.low, atom.high);
  return sum;
}

Dim LoopIndex::high() const {
  Dim sum = constant_;
  for (const auto& [atom, factor] : terms_)
    sum = sum + greatest_multiple(factor, atom.low, atom.high);
  return sum;
}

LoopSet LoopIndex::loops() const {
  LoopSet set = 0;
  for (const auto& [atom, factor] : terms_) {
    set |= atom.operand ? atom.operand->loops() : only(atom.loop);
  }
  return set;
}

int LoopIndex::complexity() const {
  int count = 0;
  for (const auto& [atom, factor] : terms_)
    count += atom.operand ? 1 + atom.operand->complexity() : 1;
  return count;
}

Dim LoopIndex::coefficient(int loop) const {
  for (const auto& [atom, factor] : terms_) {
    if (atom.kind == Kind::Loop && atom.loop == loop) return factor;
  }
  return 0;
}

std::optional<Dim> LoopIndex::stride(int loop) const {
  Dim sum = coefficient(loop);
  for (const auto& [atom, factor] : terms_) {
    if (!atom.operand || !has(atom.operand->loops(), loop)) continue;
    const auto inner = atom.kind == Kind::Clamp ? atom.operand->stride(loop) : std::nullopt;
    if (!inner) return std::nullopt;
    sum = sum + factor * *inner;
  }
  return sum;
}

LoopIndex LoopIndex::substitute(const std::vector<LoopIndex>& replacements) const {
  LoopIndex sum = constant_;
  for (const auto& [atom, factor] : terms_) {
    LoopIndex value =
        atom.operand ? atom.operand->substitute(replacements) : replacements[atom.loop];
    if (atom.kind == Kind::Quotient) value = quotient(value, atom.divisor);
    if (atom.kind == Kind::Remainder) value = remainder(value, atom.divisor);
    if (atom.kind == Kind::Clamp) value = clamp(value, atom.low, atom.high);
    sum = sum + value * factor;
  }
  return sum;
}

LoopIndex LoopIndex::with_sizes(const SizeMap& map) const {
  LoopIndex mapped = *this;
  mapped.constant_ = map(constant_);
  for (auto& [atom, factor] : mapped.terms_) {
    for (Dim* const size : {&factor, &atom.divisor, &atom.low, &atom.high}) *size = map(*size);
    if (atom.operand)
      atom.operand = std::make_shared<const LoopIndex>(atom.operand->with_sizes(map));
  }
  std::ranges::sort(mapped.terms_);
  return mapped;
}

void LoopIndex::for_each_sum(const std::function<void(const LoopIndex&)>& visitor) const {
  visitor(*this);
  for (const Term& term : terms_) {
    if (term.atom.operand) term.atom.operand->for_each_sum(visitor);
  }
}

LoopIndex operator+(const LoopIndex& a, const LoopIndex& b) {
  LoopIndex sum = a;
  sum.constant_ = sum.constant_ + b.constant_;
  for (const LoopIndex::Term& term : b.terms_) {
    const auto at = std::ranges::lower_bound(sum.terms_, term.atom, {}, &LoopIndex::Term::atom);
    if (at == sum.terms_.end() || at->atom != term.atom) {
      sum.terms_.insert(at, term);
    } else {
      at->coefficient = at->coefficient + term.coefficient;
      if (at->coefficient == 0) sum.terms_.erase(at);
    }
  }
  return std::move(sum).rejoined();
}

LoopIndex operator*(LoopIndex a, Dim factor) {
  if (factor == 0) return 0;
  a.constant_ = a.constant_ * factor;
  for (LoopIndex::Term& term : a.terms_) term.coefficient = term.coefficient * factor;
  return a;
}

/// Turns d * (x / d) + x % d back into x.
LoopIndex LoopIndex::rejoined() && {
  for (const Term& low_part : terms_) {
    if (low_part.atom.kind != Kind::Remainder) continue;
    const LoopIndex& whole = *low_part.atom.operand;
    const LoopIndex high_part = quotient(whole, low_part.atom.divisor);
    if (high_part.terms_.size() != 1) continue;
    const Dim scale = low_part.coefficient * low_part.atom.divisor;
    const Term wanted{high_part.terms_[0].atom, high_part.terms_[0].coefficient * scale};
    if (std::ranges::find(terms_, wanted) == terms_.end()) continue;
    LoopIndex rest = constant_ - high_part.constant_ * scale;
    for (const Term& term : terms_) {
      if (term != wanted && term != low_part) rest.terms_.push_back(term);
    }
    return rest + whole * low_part.coefficient;
  }
  return std::move(*this);
}

/// An index as `divisor * multiple + rest`.
struct LoopIndex::Division {
  LoopIndex multiple;
  LoopIndex rest;
  /// True if `rest` is in [0, divisor), so that these are the quotient and the remainder.
  bool exact = false;
};

LoopIndex::Division LoopIndex::divide(Dim divisor) const {
  Division result{.rest = constant_};
  for (const Term& term : terms_) {
    if (const std::optional<Dim> multiple = cofactor(term.coefficient, divisor)) {
      result.multiple.terms_.push_back({term.atom, *multiple});
    } else {
      result.rest.terms_.push_back(term);
    }
  }
  result.multiple.constant_ = whole_divisors(result.rest.low(), divisor);
  result.rest.constant_ = result.rest.constant_ - result.multiple.constant_ * divisor;
  result.exact = surely_less(result.rest.high(), divisor) ||
                 (result.rest.terms_.empty() && result.rest.constant_ == 0);
  return result;
}

/// A proper factor of `divisor` by which this index divides exactly, or 1.
Dim LoopIndex::separable_factor(Dim divisor) const {
  Dim best = 1;
  for (const Term& term : terms_) {
    const Dim factor = shared_factor(term.coefficient, divisor);
    if (estimate(factor) > estimate(best) && factor != divisor && divide(factor).exact)
      best = factor;
  }
  return best;
}

LoopIndex quotient(const LoopIndex& a, Dim divisor) {
  const auto [multiple, rest, exact] = a.divide(divisor);
  if (exact) return multiple;
  if (rest.terms_.empty()) return multiple + rest.constant_ / divisor;
  if (const Dim factor = rest.separable_factor(divisor); factor != 1) {
    return multiple + quotient(rest.divide(factor).multiple, cofactor(divisor, factor).value());
  }
  const auto& [atom, coefficient] = rest.terms_[0];
  if (rest.terms_.size() == 1 && coefficient == 1 && atom.kind == Kind::Quotient) {
    const LoopIndex inner = *atom.operand + rest.constant_ * atom.divisor;
    return multiple + quotient(inner, atom.divisor * divisor);
  }
  return multiple + LoopIndex(LoopIndex::Atom{Kind::Quotient, 0, divisor, 0, rest.high() / divisor,
                                              std::make_shared<const LoopIndex>(rest)});
}

LoopIndex remainder(const LoopIndex& a, Dim divisor) {
  const auto [multiple, rest, exact] = a.divide(divisor);
  if (exact) return rest;
  if (rest.terms_.empty()) return rest.constant_ % divisor;
  if (const Dim factor = rest.separable_factor(divisor); factor != 1) {
    const LoopIndex::Division parts = rest.divide(factor);
    return remainder(parts.multiple, cofactor(divisor, factor).value()) * factor + parts.rest;
  }
  return LoopIndex(LoopIndex::Atom{Kind::Remainder, 0, divisor, 0, divisor - 1,
                                   std::make_shared<const LoopIndex>(rest)});
}

LoopIndex clamp(const LoopIndex& a, Dim low, Dim high) {
  const Dim least = a.low();
  const Dim greatest = a.high();
  if (surely_at_most(low, least) && surely_at_most(greatest, high)) return a;
  if (low == high || surely_at_most(greatest, low)) return low;
  if (surely_at_most(high, least)) return high;
  if (a.terms_.empty()) return minimum(maximum(a.constant_, low), high);
  if (least.is_static() && greatest.is_static() && low.is_static() && high.is_static()) {
    low = maximum(low, least);
    high = minimum(high, greatest);
  }
  return LoopIndex(
      LoopIndex::Atom{Kind::Clamp, 0, 0, low, high, std::make_shared<const LoopIndex>(a)});
}

std::string to_string(const LoopIndex& index) {
  std::string text;
  for (const auto& [atom, factor] : index.terms()) {
    if (!text.empty()) text += " + ";
    text +=
        factor == 1 ? to_string(atom) : fmt::format("{}*{}", as_factor(factor), to_string(atom));
  }
  if (text.empty()) return to_string(index.constant());
  return index.constant() == 0 ? text : fmt::format("{} + {}", text, index.constant());
}

}  // namespace tenfold
