#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/src/files/bytes.h"
#include "runtime/src/files/disk.h"
#include "runtime/src/files/tensors/streams.h"

// As much of PKWARE's APPNOTE.TXT as .npz needs: stored and deflated members, and zip64. zlib does
// the compression and the checksums. libzip would do the rest too, but brings OpenSSL with it.

namespace tenfold::tensor_files {

namespace zip {

inline constexpr std::string_view member_mark = "PK\3\4";
inline constexpr std::string_view listing_mark = "PK\1\2";
inline constexpr std::string_view end_mark = "PK\5\6";
inline constexpr std::string_view end64_mark = "PK\6\6";
inline constexpr std::string_view locator_mark = "PK\6\7";

inline constexpr std::uint64_t stored = 0;
inline constexpr std::uint64_t deflated = 8;
/// In a field of 32 bits, it says that the number is in the extra field with the tag `wide_tag`.
inline constexpr std::uint64_t elsewhere = 0xffffffff;
inline constexpr std::uint64_t wide_tag = 1;

}  // namespace zip

struct ZipMember {
  std::string name;
  std::uint64_t flags = 0;
  std::uint64_t method = zip::stored;
  std::uint64_t checksum = 0;
  std::uint64_t packed_bytes = 0;
  std::uint64_t bytes = 0;
  /// Of its own header.
  std::uint64_t offset = 0;
};

std::vector<ZipMember> list_zip(const InputFile& file);

/// Its size is one that the file could hold, and its checksum is tested as its last byte is read.
std::unique_ptr<Source> open_zip_member(const InputFile& file, const ZipMember& member);

/// The same members give the same bytes, since no time is recorded.
class ZipWriter {
 public:
  ZipWriter(OutputFile& file, bool compress) : file_(file), compress_(compress) {}

  void add(const std::string& name, std::initializer_list<std::string_view> parts);
  void finish();

 private:
  OutputFile& file_;
  bool compress_;
  ByteWriter listing_;
  std::uint64_t count_ = 0;
};

}  // namespace tenfold::tensor_files
