#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/src/primitives/substitution.h"
#include "tenfold/inline_vector.h"

namespace tenfold {

/// A set of a kernel's loops, a bit for each.
using LoopSet = std::uint64_t;
using LoopList = InlineVector<int>;
inline constexpr int max_loops = 64;

constexpr LoopSet only(int loop) { return LoopSet{1} << loop; }
constexpr bool has(LoopSet set, int loop) { return (set & only(loop)) != 0; }
/// In ascending order.
LoopList members(LoopSet set);

/// An integer function of loop counters, in canonical form: a constant plus a sum of multiples of
/// atoms. Each atom knows its range, which lets the divisions that a reshape brings cancel.
/// Its numbers may be symbolic. Then it is right wherever no extent or divisor is below 1.
class LoopIndex {
 public:
  struct Atom {
    enum class Kind : std::uint8_t { Loop, Quotient, Remainder, Clamp };

    Kind kind = Kind::Loop;
    int loop = 0;
    /// Of a Quotient or Remainder, whose operand is never negative.
    Dim divisor = 0;
    /// The least and greatest value, which are also the limits of a Clamp.
    Dim low = 0;
    Dim high = 0;
    std::shared_ptr<const LoopIndex> operand = {};

    std::strong_ordering operator<=>(const Atom& other) const;
    bool operator==(const Atom& other) const { return std::is_eq(*this <=> other); }
  };

  struct Term {
    Atom atom;
    Dim coefficient = 0;

    std::strong_ordering operator<=>(const Term& other) const;
    bool operator==(const Term& other) const = default;
  };

  LoopIndex(Dim constant = 0) : constant_(constant) {}
  LoopIndex(std::integral auto constant) : constant_(constant) {}

  /// The counter of a loop, which runs from 0 to `extent` - 1.
  static LoopIndex loop(int number, Dim extent);

  Dim constant() const { return constant_; }
  const std::vector<Term>& terms() const { return terms_; }

  /// Bounds on the value; they need not be attained.
  Dim low() const;
  Dim high() const;

  LoopSet loops() const;
  /// The number of atoms, nested ones included.
  int complexity() const;
  /// The coefficient of a loop's own counter, leaving aside the atoms that it is nested in.
  Dim coefficient(int loop) const;
  /// How far one step of `loop` moves the value, away from where clamps act. Nothing if it varies.
  std::optional<Dim> stride(int loop) const;

  /// This index with each counter replaced by `replacements[its loop]`.
  LoopIndex substitute(const std::vector<LoopIndex>& replacements) const;

  /// With `map` applied to each of its numbers, and nothing simplified.
  LoopIndex with_sizes(const SizeMap& map) const;

  /// Calls `visitor` on this index and on the operand of every atom within it.
  void for_each_sum(const std::function<void(const LoopIndex&)>& visitor) const;

  friend LoopIndex operator+(const LoopIndex& a, const LoopIndex& b);
  friend LoopIndex operator*(LoopIndex a, Dim factor);
  friend LoopIndex operator-(const LoopIndex& a, const LoopIndex& b) { return a + b * -1; }
  /// Rounds down. The divisor is positive.
  friend LoopIndex quotient(const LoopIndex& a, Dim divisor);
  friend LoopIndex remainder(const LoopIndex& a, Dim divisor);
  friend LoopIndex clamp(const LoopIndex& a, Dim low, Dim high);

  std::strong_ordering operator<=>(const LoopIndex& other) const;
  bool operator==(const LoopIndex& other) const { return std::is_eq(*this <=> other); }

 private:
  struct Division;
  explicit LoopIndex(Atom atom) : terms_{{std::move(atom), 1}} {}
  Division divide(Dim divisor) const;
  Dim separable_factor(Dim divisor) const;
  LoopIndex rejoined() &&;

  Dim constant_ = 0;
  /// Sorted by atom, with no atom twice and no zero coefficient.
  std::vector<Term> terms_;
};

/// As in "8*i0 + i1/3 + 2".
std::string to_string(const LoopIndex& index);

}  // namespace tenfold
