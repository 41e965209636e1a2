#include "runtime/src/extension/attribute_bytes.h"

#include <bit>
#include <boost/crc.hpp>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/registered_dtypes.h"

namespace tenfold {
namespace {

constexpr std::string_view magic = "TFAT";
constexpr std::uint64_t format_version = 1;
constexpr std::size_t short_word = 4;
constexpr std::size_t word = 8;

std::uint64_t checksum(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

void write_number(std::string& out, std::uint64_t number, std::size_t bytes = word) {
  for (std::size_t i = 0; i < bytes; ++i) out += static_cast<char>(number >> (8 * i));
}

void write_float(std::string& out, double number) {
  write_number(out, std::bit_cast<std::uint64_t>(number));
}

void write_string(std::string& out, std::string_view text) {
  write_number(out, text.size());
  out += text;
}

void write_value(std::string& out, const Attribute& value) {
  switch (value.kind()) {
    case Attribute::Kind::Bool: write_number(out += 'b', value.as<bool>() ? 1 : 0, 1); break;
    case Attribute::Kind::Integer: write_number(out += 'i', value.as<std::int64_t>()); break;
    case Attribute::Kind::Float: write_float(out += 'f', value.as<double>()); break;
    case Attribute::Kind::Complex:
      write_float(out += 'c', value.as<std::complex<double>>().real());
      write_float(out, value.as<std::complex<double>>().imag());
      break;
    case Attribute::Kind::String: write_string(out += 's', value.as<std::string>()); break;
    case Attribute::Kind::DType: write_string(out += 'd', name(value.as<DType>())); break;
    case Attribute::Kind::List: {
      const auto items = value.as<std::vector<Attribute>>();
      write_number(out += 'l', items.size());
      for (const Attribute& item : items) write_value(out, item);
    }
  }
}

[[noreturn]] void refuse(std::string_view reason) {
  fail<ArgumentError>("from_bytes: these are not the bytes of attributes, since {}", reason);
}

/// No count is trusted: memory grows only with the bytes that have really been read.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool is_done() const { return rest_.empty(); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) refuse("they are cut short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::uint64_t number(std::size_t bytes = word) {
    const std::string_view digits = take(bytes);
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < bytes; ++i) {
      total |= std::uint64_t{static_cast<unsigned char>(digits[i])} << (8 * i);
    }
    return total;
  }

  std::string_view string() { return take(number()); }

  Attribute value() {
    const char tag = take(1)[0];
    if (tag != 'l') return item(tag);
    std::vector<Attribute> items;
    for (std::uint64_t left = number(); left > 0; --left) items.push_back(item(take(1)[0]));
    return items;
  }

 private:
  double real() { return std::bit_cast<double>(number()); }

  Attribute item(char tag) {
    switch (tag) {
      case 'b': {
        const std::uint64_t flag = number(1);
        if (flag > 1) refuse("a bool is neither 0 nor 1");
        return flag == 1;
      }
      case 'i': return static_cast<std::int64_t>(number());
      case 'f': return real();
      case 'c': return std::complex<double>{real(), real()};
      case 's': return string();
      case 'd': return dtype(string());
      default: refuse("a value is of no known kind");
    }
  }

  static DType dtype(std::string_view name) {
    if (const std::optional<DType> found = find_dtype(name)) return *found;
    fail<UnsupportedError>("from_bytes: this release has no dtype {}", to_string(Attribute(name)));
  }

  std::string_view rest_;
};

}  // namespace

std::string key_of(const ExtensionAttributes& attributes) {
  std::string out;
  write_number(out, attributes.entries().size());
  for (const auto& [name, value] : attributes.entries()) {
    write_string(out, name);
    write_value(out, value);
  }
  return out;
}

std::string ExtensionAttributes::to_bytes() const {
  std::string out(magic);
  write_number(out, format_version, short_word);
  out += key_of(*this);
  write_number(out, checksum(out), short_word);
  return out;
}

ExtensionAttributes ExtensionAttributes::from_bytes(std::string_view bytes) {
  if (bytes.size() < magic.size() + (2 * short_word)) refuse("they are cut short");
  if (!bytes.starts_with(magic)) refuse("they do not start with TFAT");
  const std::string_view checked = bytes.substr(0, bytes.size() - short_word);
  if (Reader(bytes.substr(checked.size())).number(short_word) != checksum(checked)) {
    refuse("their checksum is wrong; they were cut or altered");
  }
  Reader reader(checked.substr(magic.size()));
  if (const std::uint64_t version = reader.number(short_word); version != format_version) {
    fail<UnsupportedError>(
        "from_bytes: these attributes have format version {}, but this release reads only {}; "
        "upgrade Tenfold",
        version, format_version);
  }
  std::vector<Entry> entries;
  for (std::uint64_t left = reader.number(); left > 0; --left) {
    const std::string_view name = reader.string();
    if (!entries.empty() && name <= entries.back().first) refuse("their names are out of order");
    entries.emplace_back(name, reader.value());
  }
  if (!reader.is_done()) refuse("more follows their end");
  return ExtensionAttributes(std::move(entries));
}

}  // namespace tenfold
