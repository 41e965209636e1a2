#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "runtime/src/core/fail.h"
#include "tenfold/extension_attributes.h"

namespace tenfold {
namespace {

std::string_view describe(Attribute::Kind kind) {
  switch (kind) {
    case Attribute::Kind::Bool: return "a bool";
    case Attribute::Kind::Integer: return "an integer";
    case Attribute::Kind::Float: return "a float";
    case Attribute::Kind::Complex: return "a complex number";
    case Attribute::Kind::String: return "a string";
    case Attribute::Kind::DType: return "a dtype";
    case Attribute::Kind::List: break;
  }
  return "a list";
}

/// As in "solve: attribute 'lower'".
std::string subject(std::string_view name, std::string_view op) {
  return fmt::format("{}{}{}", op, op.empty() ? "" : ": ",
                     name.empty() ? "the attribute" : fmt::format("attribute '{}'", name));
}

}  // namespace

Attribute::Attribute(const Scalar& number) {
  switch (number.kind()) {
    case DTypeKind::Bool: value_ = number.integer() != 0; break;
    case DTypeKind::Integer:
      if (number.exceeds_int64()) fail<DTypeError>("an attribute of {} does not fit int64", number);
      value_ = number.integer();
      break;
    case DTypeKind::Float: value_ = number.inexact().real(); break;
    case DTypeKind::Registered:
    case DTypeKind::Complex: value_ = number.inexact(); break;
  }
}

Attribute::Attribute(const char* text) {
  if (text == nullptr) fail<ArgumentError>("Attribute: the string is a null pointer");
  value_ = std::string(text);
}

Attribute::Attribute(std::vector<Attribute> items) {
  if (std::ranges::find(items, Kind::List, &Attribute::kind) != items.end()) {
    fail<ArgumentError>("Attribute: a list cannot hold a list; flatten it, and add its shape");
  }
  value_ = std::move(items);
}

bool Attribute::operator==(const Attribute& other) const {
  if (kind() != other.kind()) return false;
  if (kind() == Kind::Float) return Scalar(as<double>()).identical(other.as<double>());
  if (kind() == Kind::Complex) {
    return Scalar(as<std::complex<double>>()).identical(other.as<std::complex<double>>());
  }
  return value_ == other.value_;
}

void Attribute::throw_wrong_kind(Kind wanted, std::string_view name, std::string_view op) const {
  fail<ArgumentError>("{} holds {}, {}, where {} is needed", subject(name, op), describe(kind()),
                      to_string(*this), describe(wanted));
}

void Attribute::throw_out_of_range(std::int64_t least, std::uint64_t greatest,
                                   std::string_view name, std::string_view op) const {
  fail<ArgumentError>("{} holds {}, which is not between {} and {}", subject(name, op),
                      to_string(*this), least, greatest);
}

ExtensionAttributes::ExtensionAttributes(std::initializer_list<Entry> entries)
    : ExtensionAttributes(std::vector<Entry>(entries)) {}

ExtensionAttributes::ExtensionAttributes(std::vector<Entry> entries)
    : entries_(std::move(entries)) {
  std::ranges::sort(entries_, {}, &Entry::first);
  const auto twice = std::ranges::adjacent_find(entries_, {}, &Entry::first);
  if (twice != entries_.end()) fail<ArgumentError>("{} is given twice", subject(twice->first, {}));
}

const Attribute* ExtensionAttributes::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(entries_, name, std::less(), &Entry::first);
  return found != entries_.end() && found->first == name ? &found->second : nullptr;
}

const Attribute& ExtensionAttributes::at(std::string_view name, std::string_view op) const {
  if (const Attribute* const found = find(name)) return *found;
  fail<ArgumentError>("{} is missing from {}", subject(name, op), to_string(*this));
}

ExtensionAttributes ExtensionAttributes::with(std::string name, Attribute value) const {
  std::vector<Entry> entries;
  std::ranges::copy_if(entries_, std::back_inserter(entries),
                       [&](const Entry& entry) { return entry.first != name; });
  entries.emplace_back(std::move(name), std::move(value));
  return ExtensionAttributes(std::move(entries));
}

std::string to_string(const Attribute& attribute) {
  switch (attribute.kind()) {
    case Attribute::Kind::Bool: return to_string(Scalar(attribute.as<bool>()));
    case Attribute::Kind::Integer: return to_string(Scalar(attribute.as<std::int64_t>()));
    case Attribute::Kind::Float: return to_string(Scalar(attribute.as<double>()));
    case Attribute::Kind::Complex: return to_string(Scalar(attribute.as<std::complex<double>>()));
    case Attribute::Kind::String: return fmt::format("{:?}", attribute.as<std::string>());
    case Attribute::Kind::DType: return std::string(name(attribute.as<DType>()));
    case Attribute::Kind::List: break;
  }
  std::vector<std::string> items;
  for (const Attribute& item : attribute.as<std::vector<Attribute>>()) {
    items.push_back(to_string(item));
  }
  return list_to_string(items);
}

std::string to_string(const ExtensionAttributes& attributes) {
  std::string text;
  for (const auto& [name, value] : attributes.entries()) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, to_string(value));
  }
  return "{" + text + "}";
}

}  // namespace tenfold
