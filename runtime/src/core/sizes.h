#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "tenfold/shape.h"

// Giving values to the symbols of sizes.

namespace tenfold {

/// What to put in place of each symbol, by its name.
using Substitution = std::map<std::string, Dim, std::less<>>;

/// A relation between sizes that an op needs, and that could not be decided from their symbols.
struct Constraint {
  enum class Relation : std::uint8_t { Equal, LessEqual };

  Relation relation;
  Dim left;
  Dim right;
  std::string op;

  bool operator==(const Constraint& other) const = default;
};

/// Appends the symbols in `size` that `symbols` lacks.
void collect_symbols(Dim size, std::vector<Dim>& symbols);

/// True of what `symbol` returns, and of no other expression.
bool is_symbol(Dim size);

/// What holds whatever the symbols are. `==` on Dims is one such claim, but `!=` is none.
inline bool surely_at_most(Dim a, Dim b) { return is_less_equal(a, b) == Truth::Yes; }
inline bool surely_less(Dim a, Dim b) { return is_less_equal(b, a) == Truth::No; }

/// Integers for symbols. It remembers each expression that it has worked out, so it is for one
/// thread at a time.
class SizeValues {
 public:
  SizeValues() = default;
  /// The values must be integers.
  explicit SizeValues(const Substitution& values);

  /// A symbol is given a value once, which is at least 0.
  void set(Dim symbol, std::int64_t value);
  bool has(Dim symbol) const { return known_.contains(symbol.bits()); }
  const Substitution& substitution() const { return symbols_; }

  /// Throws ShapeError if a symbol has no value, or the result overflows.
  std::int64_t operator()(Dim size) const {
    return size.is_static() ? size.bits() : work_out(size);
  }
  Shape operator()(const Shape& shape) const;
  bool holds(const Constraint& constraint) const;

 private:
  std::int64_t work_out(Dim size) const;

  Substitution symbols_;
  mutable std::unordered_map<std::int64_t, std::int64_t> known_;
};

/// While it lives, `estimate` on this thread takes these integers for their symbols, and for other
/// symbols those of the scope around it.
class HintScope {
 public:
  explicit HintScope(const Substitution& hints);
  ~HintScope();
  HintScope(const HintScope&) = delete;
  HintScope& operator=(const HintScope&) = delete;

 private:
  friend std::int64_t estimate(Dim size);
  friend Substitution current_hints();

  SizeValues values_;
  Substitution given_;
  HintScope* outer_;
};

/// The hint of a symbol that has none.
inline constexpr std::int64_t default_hint = 256;

/// The likely value of a size. It may guide any choice that is right at every size, and no other.
std::int64_t estimate(Dim size);

/// The hints that are in scope.
Substitution current_hints();

}  // namespace tenfold
