#include "schedules/src/kernel/loop_index.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

using Kind = LoopIndex::Atom::Kind;

std::int64_t floor_quotient(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

std::string to_string(const LoopIndex::Atom& atom) {
  switch (atom.kind) {
    case Kind::Loop: return fmt::format("i{}", atom.parameter);
    case Kind::Quotient: return fmt::format("(({})/{})", to_string(*atom.operand), atom.parameter);
    case Kind::Remainder: return fmt::format("(({})%{})", to_string(*atom.operand), atom.parameter);
    case Kind::Clamp: break;
  }
  return fmt::format("clamp({}, {}, {})", to_string(*atom.operand), atom.low, atom.high);
}

}  // namespace

LoopList members(LoopSet set) {
  LoopList list;
  for (; set != 0; set &= set - 1) list.push_back(std::countr_zero(set));
  return list;
}

std::strong_ordering LoopIndex::Atom::operator<=>(const Atom& other) const {
  const auto order = std::tie(kind, parameter, low, high) <=>
                     std::tie(other.kind, other.parameter, other.low, other.high);
  return std::is_neq(order) || operand == other.operand ? order : *operand <=> *other.operand;
}

std::strong_ordering LoopIndex::operator<=>(const LoopIndex& other) const {
  return constant_ != other.constant_ ? constant_ <=> other.constant_ : terms_ <=> other.terms_;
}

LoopIndex LoopIndex::loop(int number, std::int64_t extent) {
  return extent == 1 ? LoopIndex(0) : LoopIndex(Atom{.parameter = number, .high = extent - 1});
}

std::int64_t LoopIndex::low() const {
  std::int64_t sum = constant_;
  for (const auto& [atom, factor] : terms_) sum += factor * (factor > 0 ? atom.low : atom.high);
  return sum;
}

std::int64_t LoopIndex::high() const {
  std::int64_t sum = constant_;
  for (const auto& [atom, factor] : terms_) sum += factor * (factor > 0 ? atom.high : atom.low);
  return sum;
}

LoopSet LoopIndex::loops() const {
  LoopSet set = 0;
  for (const auto& [atom, factor] : terms_) {
    set |= atom.operand ? atom.operand->loops() : only(static_cast<int>(atom.parameter));
  }
  return set;
}

int LoopIndex::complexity() const {
  int count = 0;
  for (const auto& [atom, factor] : terms_)
    count += atom.operand ? 1 + atom.operand->complexity() : 1;
  return count;
}

std::int64_t LoopIndex::coefficient(int loop) const {
  for (const auto& [atom, factor] : terms_) {
    if (atom.kind == Kind::Loop && atom.parameter == loop) return factor;
  }
  return 0;
}

std::optional<std::int64_t> LoopIndex::stride(int loop) const {
  std::int64_t sum = coefficient(loop);
  for (const auto& [atom, factor] : terms_) {
    if (!atom.operand || !has(atom.operand->loops(), loop)) continue;
    const auto inner = atom.kind == Kind::Clamp ? atom.operand->stride(loop) : std::nullopt;
    if (!inner) return std::nullopt;
    sum += factor * *inner;
  }
  return sum;
}

LoopIndex LoopIndex::substitute(const std::vector<LoopIndex>& replacements) const {
  LoopIndex sum = constant_;
  for (const auto& [atom, factor] : terms_) {
    LoopIndex value =
        atom.operand ? atom.operand->substitute(replacements) : replacements[atom.parameter];
    if (atom.kind == Kind::Quotient) value = quotient(value, atom.parameter);
    if (atom.kind == Kind::Remainder) value = remainder(value, atom.parameter);
    if (atom.kind == Kind::Clamp) value = clamp(value, atom.low, atom.high);
    sum = sum + value * factor;
  }
  return sum;
}

void LoopIndex::for_each_sum(const std::function<void(const LoopIndex&)>& visitor) const {
  visitor(*this);
  for (const Term& term : terms_) {
    if (term.atom.operand) term.atom.operand->for_each_sum(visitor);
  }
}

LoopIndex operator+(const LoopIndex& a, const LoopIndex& b) {
  LoopIndex sum = a;
  sum.constant_ += b.constant_;
  for (const LoopIndex::Term& term : b.terms_) {
    const auto at = std::ranges::lower_bound(sum.terms_, term.atom, {}, &LoopIndex::Term::atom);
    if (at == sum.terms_.end() || at->atom != term.atom) {
      sum.terms_.insert(at, term);
    } else {
      at->coefficient += term.coefficient;
      if (at->coefficient == 0) sum.terms_.erase(at);
    }
  }
  return std::move(sum).rejoined();
}

LoopIndex operator*(LoopIndex a, std::int64_t factor) {
  if (factor == 0) return 0;
  a.constant_ *= factor;
  for (LoopIndex::Term& term : a.terms_) term.coefficient *= factor;
  return a;
}

/// Turns d * (x / d) + x % d back into x.
LoopIndex LoopIndex::rejoined() && {
  for (const Term& low_part : terms_) {
    if (low_part.atom.kind != Kind::Remainder) continue;
    const LoopIndex& whole = *low_part.atom.operand;
    const LoopIndex high_part = quotient(whole, low_part.atom.parameter);
    if (high_part.terms_.size() != 1) continue;
    const std::int64_t scale = low_part.coefficient * low_part.atom.parameter;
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

LoopIndex::Division LoopIndex::divide(std::int64_t divisor) const {
  Division result{.rest = constant_};
  for (const Term& term : terms_) {
    if (term.coefficient % divisor == 0) {
      result.multiple.terms_.push_back({term.atom, term.coefficient / divisor});
    } else {
      result.rest.terms_.push_back(term);
    }
  }
  result.multiple.constant_ = floor_quotient(result.rest.low(), divisor);
  result.rest.constant_ -= result.multiple.constant_ * divisor;
  result.exact = result.rest.high() < divisor;
  return result;
}

/// A proper factor of `divisor` by which this index divides exactly, or 1.
std::int64_t LoopIndex::separable_factor(std::int64_t divisor) const {
  std::int64_t best = 1;
  for (const Term& term : terms_) {
    const std::int64_t factor = std::gcd(term.coefficient, divisor);
    if (factor > best && factor < divisor && divide(factor).exact) best = factor;
  }
  return best;
}

LoopIndex quotient(const LoopIndex& a, std::int64_t divisor) {
  const auto [multiple, rest, exact] = a.divide(divisor);
  if (exact) return multiple;
  if (const std::int64_t factor = rest.separable_factor(divisor); factor > 1) {
    return multiple + quotient(rest.divide(factor).multiple, divisor / factor);
  }
  const auto& [atom, coefficient] = rest.terms_[0];
  if (rest.terms_.size() == 1 && coefficient == 1 && atom.kind == Kind::Quotient) {
    const LoopIndex inner = *atom.operand + rest.constant_ * atom.parameter;
    return multiple + quotient(inner, atom.parameter * divisor);
  }
  return multiple + LoopIndex(LoopIndex::Atom{Kind::Quotient, divisor, 0, rest.high() / divisor,
                                              std::make_shared<const LoopIndex>(rest)});
}

LoopIndex remainder(const LoopIndex& a, std::int64_t divisor) {
  const auto [multiple, rest, exact] = a.divide(divisor);
  if (exact) return rest;
  if (const std::int64_t factor = rest.separable_factor(divisor); factor > 1) {
    const LoopIndex::Division parts = rest.divide(factor);
    return remainder(parts.multiple, divisor / factor) * factor + parts.rest;
  }
  return LoopIndex(LoopIndex::Atom{Kind::Remainder, divisor, 0, divisor - 1,
                                   std::make_shared<const LoopIndex>(rest)});
}

LoopIndex clamp(const LoopIndex& a, std::int64_t low, std::int64_t high) {
  if (a.low() >= low && a.high() <= high) return a;
  const std::int64_t least = std::clamp(a.low(), low, high);
  const std::int64_t greatest = std::clamp(a.high(), low, high);
  if (least == greatest) return least;
  return LoopIndex(
      LoopIndex::Atom{Kind::Clamp, 0, least, greatest, std::make_shared<const LoopIndex>(a)});
}

std::string to_string(const LoopIndex& index) {
  std::string text;
  for (const auto& [atom, factor] : index.terms()) {
    if (!text.empty()) text += " + ";
    text += factor == 1 ? to_string(atom) : fmt::format("{}*{}", factor, to_string(atom));
  }
  if (text.empty()) return std::to_string(index.constant());
  return index.constant() == 0 ? text : fmt::format("{} + {}", text, index.constant());
}

}  // namespace tenfold
