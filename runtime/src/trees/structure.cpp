// A structure is a list of parts, each a kind, a count of bytes and those bytes.

#include <algorithm>
#include <cstdint>

#include "runtime/src/core/fail.h"
#include "tenfold/tree.h"

namespace tenfold::detail {
namespace {

struct Part {
  StaticKind kind;
  std::string_view bytes;

  bool operator==(const Part& other) const = default;

  /// The bytes, widened with zeros.
  template <class T>
  T as() const {
    T value{};
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
};

/// Only text can be too long for its count to fit a byte.
std::size_t count_width(StaticKind kind) {
  return kind == StaticKind::Text ? sizeof(std::size_t) : 1;
}

Part take_part(std::string_view& structure) {
  const auto kind = static_cast<StaticKind>(structure.front());
  const Part count = {StaticKind::Length, structure.substr(1, count_width(kind))};
  structure.remove_prefix(1 + count.bytes.size());
  const Part part = {kind, structure.substr(0, count.as<std::size_t>())};
  structure.remove_prefix(part.bytes.size());
  return part;
}

std::string describe(const Part& part) {
  switch (part.kind) {
    case StaticKind::Length:
      return fmt::format("a container of {} item(s)", part.as<std::size_t>());
    case StaticKind::Presence:
      return part.as<bool>() ? "an optional with a value" : "an empty optional";
    case StaticKind::Signed: {
      const std::size_t unused_bits = 64 - 8 * std::min<std::size_t>(part.bytes.size(), 8);
      return fmt::format("the number {}", part.as<std::int64_t>() << unused_bits >> unused_bits);
    }
    case StaticKind::Unsigned: return fmt::format("the number {}", part.as<std::uint64_t>());
    case StaticKind::Float:
      if (part.bytes.size() == sizeof(float)) return fmt::format("the number {}", part.as<float>());
      if (part.bytes.size() == sizeof(double)) {
        return fmt::format("the number {}", part.as<double>());
      }
      return fmt::format("the number {}", part.as<long double>());
    case StaticKind::Text: return fmt::format("the string \"{}\"", part.bytes);
    case StaticKind::Other: break;
  }
  return fmt::format("an enum, size or device of value {}", part.as<std::uint64_t>());
}

bool is_number(StaticKind kind) {
  return kind == StaticKind::Signed || kind == StaticKind::Unsigned || kind == StaticKind::Float;
}

}  // namespace

void append_static(StaticKind kind, std::string_view bytes, std::string& structure) {
  structure += static_cast<char>(kind);
  structure += bytes_of(bytes.size()).substr(0, count_width(kind));
  structure += bytes;
}

void check_same_structure(const Comparison& names, std::string_view given,
                          std::string_view expected) {
  if (given == expected) return;
  // Trees of one type have parts of the same kinds up to the first that differs.
  while (!given.empty() && !expected.empty()) {
    const Part found = take_part(given);
    const Part wanted = take_part(expected);
    if (found == wanted) continue;
    fail<ArgumentError>("{}: {} has {} where {} has {}; {}", names.op, names.given, describe(found),
                        names.expected, describe(wanted),
                        is_number(found.kind)
                            ? "a number inside a tree is static, so make it a tensor with scalar() "
                              "if it has to differ"
                            : "give both the same structure, so that only their tensors differ");
  }
  ensure(false, "structures that are compared come from trees of one type");
}

bool has_static_float(std::string_view structure) {
  while (!structure.empty()) {
    if (take_part(structure).kind == StaticKind::Float) return true;
  }
  return false;
}

}  // namespace tenfold::detail
