#pragma once

#include <any>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <typeindex>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/src/files/bytes.h"
#include "runtime/src/files/pool.h"

// The records of saved files. Each type has one function `transcribe(Archive&, T&)`, which both
// writes and reads it, so the two cannot disagree. Every release reads all that earlier ones wrote:
//
// - A field keeps its number and its type for ever, and a number is never used again.
// - A new field has an `absent` value that means what files without it meant. It is left out when
//   it has that value, so older releases read every file that does not need it.
// - Ops, dtypes and all other kinds go by name, and a name keeps its meaning.
// - A field or a name that the reader does not know is an UnsupportedError, and is never skipped.

namespace tenfold {

class Archive {
 public:
  /// For writing.
  explicit Archive(Pool& pool) : pool_(pool) {}
  /// For reading.
  Archive(Pool& pool, std::string_view bytes) : pool_(pool), reader_(bytes) {}

  bool is_reading() const { return reader_.has_value(); }
  Pool& pool() const { return pool_; }
  /// What has been written.
  std::string take() { return writer_.take(); }

  /// A record is its fields, by ascending number from 1, and then `end`.
  template <class T>
  void field(int number, T& value) {
    if (!starts_field(number, true)) refuse_missing(number);
    transcribe(*this, value);
  }
  template <class T>
  void field(int number, T& value, const T& absent) {
    if (starts_field(number, !is_reading() && value != absent)) {
      transcribe(*this, value);
    } else if (is_reading()) {
      value = absent;
    }
  }
  void end();

  void integer(std::int64_t& value, std::int64_t least, std::int64_t greatest);
  /// Every bit is kept.
  void real(double& value);
  /// Equal texts are stored once.
  void text(std::string& value);
  /// The length of a list. Each item takes a byte or more, which bounds it.
  std::size_t length(std::size_t written);

  /// One of a few values, by its name. `what` is for errors.
  template <class T>
  void choice(std::string_view what, T& value,
              std::initializer_list<std::pair<std::string_view, T>> names) {
    std::string name;
    for (const auto& known : names) {
      if (!is_reading() && known.second == value) name = known.first;
    }
    text(name);
    for (const auto& known : names) {
      if (known.first != name) continue;
      value = known.second;
      return;
    }
    refuse_unknown(what, name);
  }

  /// Something that is stored at its first use alone, by `contents()`, and at later ones by a
  /// number. `identity` tells it from others of its type while writing.
  template <class T, class Contents>
  void shared(T& value, std::uint64_t identity, const Contents& contents) {
    auto& [numbers, values] = state<Shared<T>>();
    const auto known = numbers.find(identity);
    auto number = static_cast<std::int64_t>(known == numbers.end() ? 0 : known->second);
    integer(number, 0, std::ssize(values));
    if (number != 0) {
      value = values[number - 1];
      return;
    }
    contents();
    values.push_back(value);
    if (!is_reading()) numbers.emplace(identity, values.size());
  }

  /// The one `T` of this archive, through which its user and its records tell each other things.
  template <class T>
  T& state() {
    std::any& held = states_[typeid(T)];
    return held.has_value() ? std::any_cast<T&>(held) : held.emplace<T>();
  }

  [[noreturn]] void refuse_unknown(std::string_view what, std::string_view name) const;

 private:
  template <class T>
  struct Shared {
    std::unordered_map<std::uint64_t, std::size_t> numbers;
    std::vector<T> values;
  };

  /// Writes the number if the field `is_written`, or reads it if it comes next.
  bool starts_field(int number, bool is_written);
  [[noreturn]] void refuse_missing(int number) const;

  Pool& pool_;
  ByteWriter writer_;
  std::optional<ByteReader> reader_;
  std::unordered_map<std::string, std::size_t> text_numbers_;
  std::vector<std::string_view> texts_;
  std::map<std::type_index, std::any> states_;
};

template <std::integral T>
void transcribe(Archive& archive, T& value) {
  static_assert(std::is_signed_v<T> || sizeof(T) < sizeof(std::int64_t));
  auto wide = static_cast<std::int64_t>(value);
  archive.integer(wide, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  value = static_cast<T>(wide);
}

inline void transcribe(Archive& archive, double& value) { archive.real(value); }
inline void transcribe(Archive& archive, std::string& value) { archive.text(value); }
void transcribe(Archive& archive, Pool::Piece& piece);

/// Memory grows only with the items that have really been read.
template <class List>
  requires requires(List list) { list.push_back(list[0]); }
void transcribe(Archive& archive, List& list) {
  const std::size_t length = archive.length(list.size());
  if (archive.is_reading()) list = {};
  for (std::size_t i = 0; i < length; ++i) {
    if (archive.is_reading()) list.push_back({});
    transcribe(archive, list[i]);
  }
}

template <class T, std::size_t Size>
void transcribe(Archive& archive, std::array<T, Size>& items) {
  for (T& item : items) transcribe(archive, item);
}

template <class First, class Second>
void transcribe(Archive& archive, std::pair<First, Second>& pair) {
  transcribe(archive, pair.first);
  transcribe(archive, pair.second);
}

template <class T>
void transcribe(Archive& archive, std::optional<T>& optional) {
  bool is_present = optional.has_value();
  transcribe(archive, is_present);
  if (is_present) transcribe(archive, optional ? *optional : optional.emplace());
}

/// What files call an alternative of a variant.
template <class T>
inline constexpr std::string_view saved_name = {};

template <class... Alternatives>
void transcribe(Archive& archive, std::variant<Alternatives...>& variant) {
  static_assert((!saved_name<Alternatives>.empty() && ...));
  std::string name(std::array{saved_name<Alternatives>...}[variant.index()]);
  archive.text(name);
  if (archive.is_reading() &&
      !((name == saved_name<Alternatives> && (variant.template emplace<Alternatives>(), true)) ||
        ...)) {
    archive.refuse_unknown("kind of step", name);
  }
  std::visit([&](auto& held) { transcribe(archive, held); }, variant);
}

/// `value` as a piece of the pool, which a reader may pass over.
template <class T>
Pool::Piece write_piece(Pool& pool, T& value) {
  Archive archive(pool);
  transcribe(archive, value);
  return pool.add(archive.take());
}

}  // namespace tenfold
