#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

// Numbers and strings as bytes that mean the same on every machine.

namespace tenfold {

class ByteWriter {
 public:
  /// Seven bits in each byte, the lowest first, and the top bit set in all bytes but the last.
  void number(std::uint64_t value);
  /// 0, -1, 1, -2 and so on are the numbers 0, 1, 2, 3.
  void integer(std::int64_t value);
  /// Little-endian, in `width` bytes.
  void fixed(std::uint64_t value, std::size_t width = 8);
  /// Its length as a number, and then its bytes.
  void string(std::string_view text);
  void raw(std::string_view bytes) { bytes_ += bytes; }

  const std::string& bytes() const { return bytes_; }
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  std::string bytes_;
};

/// Reads what a ByteWriter wrote, and throws FileError rather than go beyond the end. It copies
/// nothing, so the bytes must outlive it and the strings that it gives.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number();
  std::int64_t integer();
  std::uint64_t fixed(std::size_t width = 8);
  std::string_view string() { return raw(number()); }
  std::string_view raw(std::uint64_t count);

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace tenfold
