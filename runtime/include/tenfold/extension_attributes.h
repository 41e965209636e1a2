#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tenfold/dtype.h"
#include "tenfold/scalar.h"

namespace tenfold {

/// One setting of an extension op: a number, a string, a dtype, or a flat list of those.
class Attribute {
 public:
  /// Later releases may add kinds.
  enum class Kind : std::uint8_t { Bool, Integer, Float, Complex, String, DType, List };

  template <class T>
    requires std::is_arithmetic_v<T>
  Attribute(T number) : Attribute(Scalar(number)) {}
  template <std::floating_point T>
  Attribute(std::complex<T> number) : Attribute(Scalar(number)) {}
  Attribute(const Scalar& number);
  Attribute(std::string text) : value_(std::move(text)) {}
  Attribute(std::string_view text) : value_(std::string(text)) {}
  Attribute(const char* text);
  Attribute(DType dtype) : value_(dtype) {}
  /// Throws ArgumentError if an item is itself a list.
  Attribute(std::vector<Attribute> items);
  Attribute(std::initializer_list<Attribute> items) : Attribute(std::vector<Attribute>(items)) {}
  template <class T>
  Attribute(const std::vector<T>& items) : Attribute(list_of(items)) {}

  Kind kind() const { return static_cast<Kind>(value_.index()); }

  /// `T` is bool, an integer, float or complex type, std::string, DType, Attribute, or a
  /// std::vector of one of those. Another kind, or an integer that does not fit, is an
  /// ArgumentError, in which `op` and `name` say whose attribute this is.
  template <class T>
  T as(std::string_view name = {}, std::string_view op = {}) const {
    if constexpr (std::same_as<T, Attribute>) {
      return *this;
    } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      const auto number = held<std::int64_t>(Kind::Integer, name, op);
      if (!std::in_range<T>(number)) {
        throw_out_of_range(std::numeric_limits<T>::min(), std::numeric_limits<T>::max(), name, op);
      }
      return static_cast<T>(number);
    } else if constexpr (std::floating_point<T>) {
      return static_cast<T>(held<double>(Kind::Float, name, op));
    } else if constexpr (std::same_as<T, std::complex<float>>) {
      return T(held<std::complex<double>>(Kind::Complex, name, op));
    } else if constexpr (requires(T list) { list.push_back(list[0]); } &&
                         !std::same_as<T, std::string>) {
      T list;
      for (const Attribute& item : held<std::vector<Attribute>>(Kind::List, name, op)) {
        list.push_back(item.as<typename T::value_type>(name, op));
      }
      return list;
    } else {
      static_assert(std::same_as<T, bool> || std::same_as<T, std::complex<double>> ||
                        std::same_as<T, std::string> || std::same_as<T, DType>,
                    "An attribute is read as a number, std::string, DType or std::vector of those");
      return held<T>(Attribute(T()).kind(), name, op);
    }
  }

  /// Compares kinds and bits, so 1 differs from 1.0, 0.0 from -0.0, and a NaN equals itself.
  bool operator==(const Attribute& other) const;

 private:
  template <class T>
  static std::vector<Attribute> list_of(const std::vector<T>& items) {
    std::vector<Attribute> list;
    list.reserve(items.size());
    for (const T& item : items) list.push_back(Attribute(item));
    return list;
  }

  template <class T>
  const T& held(Kind wanted, std::string_view name, std::string_view op) const {
    if (kind() != wanted) throw_wrong_kind(wanted, name, op);
    return std::get<T>(value_);
  }

  [[noreturn]] void throw_wrong_kind(Kind wanted, std::string_view name, std::string_view op) const;
  [[noreturn]] void throw_out_of_range(std::int64_t least, std::uint64_t greatest,
                                       std::string_view name, std::string_view op) const;

  /// In the order of Kind.
  std::variant<bool, std::int64_t, double, std::complex<double>, std::string, DType,
               std::vector<Attribute>>
      value_;
};

/// The named settings of one use of an extension op, as in `{{"axes", {0, 1}}, {"mode", "wrap"}}`.
/// The order in which they are given does not count.
class ExtensionAttributes {
 public:
  using Entry = std::pair<std::string, Attribute>;

  ExtensionAttributes() = default;
  /// A name that is given twice is an ArgumentError.
  ExtensionAttributes(std::initializer_list<Entry> entries);
  explicit ExtensionAttributes(std::vector<Entry> entries);

  /// Sorted by name.
  std::span<const Entry> entries() const { return entries_; }
  bool contains(std::string_view name) const { return find(name) != nullptr; }

  /// Reads one as `Attribute::as` does. A missing one is an ArgumentError, or gives `fallback`.
  template <class T>
  T get(std::string_view name) const {
    return at(name, {}).as<T>(name);
  }
  template <class T>
  T get(std::string_view name, T fallback) const {
    return contains(name) ? get<T>(name) : std::move(fallback);
  }
  std::string get(std::string_view name, const char* fallback) const {
    return get(name, Attribute(fallback)).as<std::string>(name);
  }

  /// A copy in which `name` has this value.
  [[nodiscard]] ExtensionAttributes with(std::string name, Attribute value) const;

  /// A versioned, checksummed form that is the same on every machine and keeps every bit.
  std::string to_bytes() const;
  /// Bytes that are cut or altered are an ArgumentError, and a newer format an UnsupportedError.
  static ExtensionAttributes from_bytes(std::string_view bytes);

  bool operator==(const ExtensionAttributes& other) const = default;

 private:
  friend class ExtensionContext;

  const Attribute* find(std::string_view name) const;
  const Attribute& at(std::string_view name, std::string_view op) const;

  std::vector<Entry> entries_;
};

/// For people to read, as in `{axis=1, mode="wrap"}`.
std::string to_string(const Attribute& attribute);
std::string to_string(const ExtensionAttributes& attributes);

}  // namespace tenfold
