#include "runtime/src/files/pool.h"

#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/checksum.h"
#include "runtime/src/files/disk.h"

namespace tenfold {
namespace {

constexpr std::string_view magic = "\x89TENFOLD";
constexpr std::size_t header_bytes = 64;
constexpr std::size_t checked_header_bytes = 56;

std::string_view tag_of(FileKind kind) { return kind == FileKind::Executable ? "EXEC" : "GRPH"; }

struct Header {
  Pool::Piece root;
  Checksum checksum;
};

[[noreturn]] void refuse_altered() {
  fail<FileError>("it has been altered, as its checksum is wrong; copy or save it again");
}

void check_kind(std::string_view tag, FileKind kind) {
  if (tag == tag_of(kind)) return;
  if (tag == tag_of(FileKind::Graph)) fail<FileError>("it holds a graph; use load_graph");
  if (tag == tag_of(FileKind::Executable)) {
    fail<FileError>("it holds an Executable; use load_executable");
  }
  fail<FileError>("it holds neither an Executable nor a graph");
}

/// The header has a checksum of its own, so that damage is never taken for a later version.
Header checked_header(std::string_view start, std::uint64_t file_bytes, FileKind kind) {
  if (!magic.starts_with(start.substr(0, magic.size()))) {
    fail<FileError>("it is not a file that Tenfold saved, or its first bytes have been altered");
  }
  if (start.size() < header_bytes) {
    fail<FileError>("it is cut short: it has only {} bytes; copy or save it again", start.size());
  }
  if (ByteReader(start.substr(checked_header_bytes)).fixed() !=
      checksum_of(start.substr(0, checked_header_bytes)).low) {
    refuse_altered();
  }
  ByteReader reader(start.substr(magic.size()));
  check_kind(reader.raw(4), kind);
  if (const std::uint64_t version = reader.fixed(4); version > file_format_version) {
    fail<UnsupportedError>(
        "it has format version {}, and this release reads versions up to {}; upgrade Tenfold",
        version, file_format_version);
  }
  if (const std::uint64_t saved = header_bytes + reader.fixed(); saved != file_bytes) {
    fail<FileError>("it {}: it has {} bytes, but was saved with {}; copy or save it again",
                    file_bytes < saved ? "is cut short" : "has been altered", file_bytes, saved);
  }
  return {{static_cast<std::int64_t>(reader.fixed()), static_cast<std::int64_t>(reader.fixed())},
          {reader.fixed(), reader.fixed()}};
}

}  // namespace

Pool::Pool() : written_(header_bytes, '\0') {}

Pool::Pool(std::string_view file, FileKind kind) {
  const Header header = checked_header(file.substr(0, header_bytes), file.size(), kind);
  pool_ = file.substr(header_bytes);
  if (checksum_of(pool_) != header.checksum) refuse_altered();
  root_ = header.root;
}

Pool::Piece Pool::add(std::string_view bytes) {
  const std::uint64_t hash = checksum_of(bytes).low;
  for (auto [same, end] = pieces_.equal_range(hash); same != end; ++same) {
    if ((*this)[same->second] == bytes) return same->second;
  }
  const Piece piece{std::ssize(pool_), std::ssize(bytes)};
  written_ += bytes;
  pool_ = std::string_view(written_).substr(header_bytes);
  pieces_.emplace(hash, piece);
  return piece;
}

std::string Pool::finish(FileKind kind, Piece root) && {
  const Checksum checksum = checksum_of(pool_);
  ByteWriter header;
  header.raw(magic);
  header.raw(tag_of(kind));
  header.fixed(file_format_version, 4);
  header.fixed(pool_.size());
  header.fixed(root.offset);
  header.fixed(root.size);
  header.fixed(checksum.low);
  header.fixed(checksum.high);
  header.fixed(checksum_of(header.bytes()).low);
  written_.replace(0, header_bytes, header.bytes());
  return std::move(written_);
}

std::string_view Pool::operator[](Piece piece) const {
  ByteReader reader(pool_);
  reader.raw(piece.offset);
  return reader.raw(piece.size);
}

std::string read_saved_file(const std::string& path, FileKind kind) {
  const InputFile file(path);
  checked_header(file.read(0, header_bytes), file.size(), kind);
  return file.read_all();
}

}  // namespace tenfold
