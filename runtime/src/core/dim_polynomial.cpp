#include "runtime/src/core/dim_polynomial.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <limits>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold {

/// Numbers each distinct expression. A symbolic Dim holds that number, offset below all integers.
class DimTable {
 public:
  /// Never destroyed, so that a Dim in a static object stays usable.
  static DimTable& instance() {
    static auto* const table = new DimTable;
    return *table;
  }

  Dim intern(std::string text, symbolic::Polynomial polynomial) {
    const std::scoped_lock lock(mutex_);
    auto found = numbers_.find(text);
    if (found == numbers_.end()) {
      polynomials_.push_back(std::move(polynomial));
      found = numbers_.emplace(std::move(text), std::ssize(polynomials_) - 1).first;
    }
    Dim dim;
    dim.bits_ = first_bits + found->second;
    return dim;
  }

  const symbolic::Atom* intern(const symbolic::Atom& atom) {
    const std::scoped_lock lock(mutex_);
    return &atoms_.try_emplace(atom.text, atom).first->second;
  }

  symbolic::Polynomial find(Dim dim) {
    const std::scoped_lock lock(mutex_);
    return polynomials_[dim.bits_ - first_bits];
  }

 private:
  static constexpr std::int64_t first_bits = std::numeric_limits<std::int64_t>::min();

  Mutex mutex_;
  std::deque<symbolic::Polynomial> polynomials_;
  std::unordered_map<std::string, std::int64_t> numbers_;
  std::unordered_map<std::string, symbolic::Atom> atoms_;
};

namespace symbolic {
namespace {

constexpr std::size_t longest_text = 1 << 20;
constexpr int deepest_atom = 200;

bool precedes(const Atom* a, const Atom* b) { return a != b && a->text < b->text; }

[[noreturn]] void throw_overflow() {
  fail<ShapeError>("a coefficient of a symbolic size overflows 64 bits");
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) throw_overflow();
  return result;
}

[[noreturn]] void throw_too_complex(const std::string& text) {
  fail<ShapeError>(
      "the symbolic size {}... is too complex; make that axis static, or put the steps that repeat "
      "in a loop, such as scan",
      text.substr(0, 60));
}

}  // namespace

bool MonomialOrder::operator()(const Monomial& a, const Monomial& b) const {
  if (a.size() != b.size()) return a.size() > b.size();
  return std::ranges::lexicographical_compare(a, b, precedes);
}

void add_term(Polynomial& sum, const Monomial& monomial, std::int64_t coefficient) {
  std::int64_t& total = sum[monomial];
  // Without the least integer, any coefficient can be negated.
  if (__builtin_add_overflow(total, coefficient, &total) ||
      total == std::numeric_limits<std::int64_t>::min()) {
    throw_overflow();
  }
  if (total == 0) sum.erase(monomial);
}

Polynomial add_scaled(Polynomial a, const Polynomial& b, std::int64_t scale) {
  for (const auto& [monomial, coefficient] : b) {
    add_term(a, monomial, checked_product(coefficient, scale));
  }
  return a;
}

Polynomial product(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const auto& [left, left_coefficient] : a) {
    for (const auto& [right, right_coefficient] : b) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both), precedes);
      add_term(result, both, checked_product(left_coefficient, right_coefficient));
    }
  }
  return result;
}

std::optional<Dim> exact_quotient(Dim a, Dim b) {
  const Polynomial divisor = expand(b);
  if (divisor.size() != 1) return std::nullopt;
  const auto& [factors, factor] = *divisor.begin();
  Polynomial quotient;
  for (const auto& [monomial, coefficient] : expand(a)) {
    Monomial rest;
    std::ranges::set_difference(monomial, factors, std::back_inserter(rest), precedes);
    if (coefficient % factor != 0 || rest.size() + factors.size() != monomial.size()) {
      return std::nullopt;
    }
    add_term(quotient, rest, coefficient / factor);
  }
  return intern(std::move(quotient));
}

Polynomial expand(Dim dim) {
  if (!dim.is_static()) return DimTable::instance().find(dim);
  Polynomial constant;
  add_term(constant, {}, dim.bits());
  return constant;
}

std::string to_string(const Polynomial& polynomial) {
  std::string text;
  for (const auto& [monomial, coefficient] : polynomial) {
    if (!text.empty()) {
      text += coefficient < 0 ? " - " : " + ";
    } else if (coefficient < 0) {
      text += '-';
    }
    const std::int64_t magnitude = std::abs(coefficient);
    std::string term = magnitude != 1 || monomial.empty() ? std::to_string(magnitude) : "";
    for (const Atom* atom : monomial) term += (term.empty() ? "" : "*") + atom->text;
    text += term;
  }
  return text.empty() ? "0" : text;
}

Dim intern(Polynomial polynomial) {
  if (polynomial.empty()) return 0;
  if (polynomial.begin()->first.empty()) return polynomial.begin()->second;
  std::string text = to_string(polynomial);
  if (text.size() > longest_text) throw_too_complex(text);
  return DimTable::instance().intern(std::move(text), std::move(polynomial));
}

Dim intern(Atom atom) {
  for (const Dim operand : {atom.left, atom.right}) {
    for (const auto& term : expand(operand)) {
      for (const Atom* inner : term.first) atom.depth = std::max(atom.depth, inner->depth + 1);
    }
  }
  if (atom.depth > deepest_atom) throw_too_complex(atom.text);
  Polynomial alone;
  add_term(alone, {DimTable::instance().intern(atom)}, 1);
  return intern(std::move(alone));
}

}  // namespace symbolic
}  // namespace tenfold
