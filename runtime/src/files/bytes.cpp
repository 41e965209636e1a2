#include "runtime/src/files/bytes.h"

#include "runtime/src/core/fail.h"

namespace tenfold {

void ByteWriter::number(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

void ByteWriter::integer(std::int64_t value) {
  number((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
}

void ByteWriter::fixed(std::uint64_t value, std::size_t width) {
  for (std::size_t i = 0; i < width; ++i) bytes_ += static_cast<char>(value >> (8 * i));
}

void ByteWriter::string(std::string_view text) {
  number(text.size());
  raw(text);
}

std::uint64_t ByteReader::number() {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const std::uint64_t byte = fixed(1);
    if (shift == 63 && byte > 1) fail<FileError>("a number has more than 64 bits");
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

std::int64_t ByteReader::integer() {
  const std::uint64_t folded = number();
  return static_cast<std::int64_t>(folded >> 1) ^ -static_cast<std::int64_t>(folded & 1);
}

std::uint64_t ByteReader::fixed(std::size_t width) {
  const std::string_view digits = raw(width);
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < width; ++i) {
    value |= std::uint64_t{static_cast<unsigned char>(digits[i])} << (8 * i);
  }
  return value;
}

std::string_view ByteReader::raw(std::uint64_t count) {
  if (count > rest_.size()) {
    fail<FileError>("an item needs {} bytes, but only {} are left", count, rest_.size());
  }
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

}  // namespace tenfold
