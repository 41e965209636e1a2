#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace tenfold {

/// The answer to a question about sizes that may hold symbols.
enum class Truth : std::uint8_t { No, Yes, Unknown };

/// A size in eight bytes: an integer, or an interned canonical expression over symbols.
/// Arithmetic that leaves the range of integers, [-2^62, 2^63), throws ShapeError.
class Dim {
 public:
  constexpr Dim() = default;
  template <std::integral Integer>
  constexpr Dim(Integer value) : bits_(static_cast<std::int64_t>(value)) {
    if (bits_ < least_integer || (std::is_unsigned_v<Integer> && bits_ < 0)) [[unlikely]] {
      throw_out_of_range(std::to_string(value));
    }
  }

  constexpr bool is_static() const { return bits_ >= least_integer; }

  /// The integer; throws ShapeError if this holds a symbol.
  constexpr std::int64_t value() const {
    if (!is_static()) [[unlikely]] {
      throw_symbolic();
    }
    return bits_;
  }

  /// Identifies the Dim within this process, and equals `value()` if it is static.
  constexpr std::int64_t bits() const { return bits_; }
#ifdef TENFOLD_COMPARES_EXPRESSIONS
  /// In Tenfold's own code: true if both are the same expression. A program's `==` is below.
  friend constexpr bool operator==(Dim a, Dim b) = default;
#endif
 private:
  friend class DimTable;
  static constexpr std::int64_t least_integer = -(std::int64_t{1} << 62);
  [[noreturn]] static void throw_out_of_range(const std::string& value);
  [[noreturn]] void throw_symbolic() const;

  std::int64_t bits_ = 0;
};

/// A size that is not known yet, and is at least 0. Equal names give the same symbol.
Dim symbol(std::string_view name);

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator-(Dim a);
Dim operator*(Dim a, Dim b);
/// Rounds down, as Python's `//` does. Dividing by 0 gives 0.
Dim operator/(Dim a, Dim b);
/// Has the divisor's sign, as Python's `%` does. Dividing by 0 gives 0.
Dim operator%(Dim a, Dim b);
Dim minimum(Dim a, Dim b);
Dim maximum(Dim a, Dim b);

Truth is_equal(Dim a, Dim b);
Truth is_less_equal(Dim a, Dim b);

/// `dim` with the named symbols replaced.
Dim substitute(Dim dim, const std::map<std::string, Dim, std::less<>>& values);

std::string to_string(Dim dim);
std::ostream& operator<<(std::ostream& stream, Dim dim);

}  // namespace tenfold

#ifndef TENFOLD_COMPARES_EXPRESSIONS
namespace tenfold::detail {

bool are_equal_in_this_trace(Dim a, Dim b);

}  // namespace tenfold::detail

namespace tenfold::inline guarded {

/// While a function is traced, this compares the sizes' values, so that a branch on it is right. An
/// answer that does not hold at every size comes from the hints and is checked at each call; with
/// no hints it is a ShapeError. At any other time it compares the expressions.
constexpr bool operator==(Dim a, Dim b) {
  if (a.bits() == b.bits()) return true;
  return !(a.is_static() && b.is_static()) && detail::are_equal_in_this_trace(a, b);
}

}  // namespace tenfold::inline guarded
#endif
