#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

// A saved file is a header and then a pool of pieces: constants, machine code, and records, which
// refer to other pieces. The header is the same in every version. Numbers are little-endian.
//
//   0   "\x89TENFOLD"           32  the size of the root record
//   8   "EXEC" or "GRPH"        40  the checksum of the pool, low half first
//   12  the version (4 bytes)   56  the low half of the checksum of the 56 bytes before
//   16  the size of the pool
//   24  the offset of the root record in the pool

namespace tenfold {

enum class FileKind : std::uint8_t { Executable, Graph };

/// Raised only for a change that new fields and names cannot express; see archive.h. Each version
/// has sample files among the tests, which never change.
inline constexpr std::uint32_t file_format_version = 1;

class Pool {
 public:
  struct Piece {
    std::int64_t offset = 0;
    std::int64_t size = 0;
  };

  /// For writing.
  Pool();
  /// For reading: checks the whole of a file's contents, which must outlive the pool. Throws
  /// FileError, or UnsupportedError for a later version.
  Pool(std::string_view file, FileKind kind);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// Equal pieces are stored once.
  Piece add(std::string_view bytes);
  /// The contents of the file.
  std::string finish(FileKind kind, Piece root) &&;

  std::string_view operator[](Piece piece) const;
  std::string_view root() const { return (*this)[root_]; }

 private:
  /// Room for the header, and the pool.
  std::string written_;
  std::unordered_multimap<std::uint64_t, Piece> pieces_;
  std::string_view pool_;
  Piece root_;
};

/// Reads no more than its header, unless that is sound and gives the file's real size.
std::string read_saved_file(const std::string& path, FileKind kind);

}  // namespace tenfold
