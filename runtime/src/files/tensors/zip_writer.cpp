#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <optional>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/tensors/elements.h"
#include "runtime/src/files/tensors/zip.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold::tensor_files {
namespace {

constexpr std::uint64_t zip64_version = 45;
constexpr std::uint64_t made_on_unix = 3 << 8;
constexpr std::uint64_t name_is_utf8 = 1 << 11;
/// Midnight on 1 January 1980, the earliest that the format has.
constexpr std::uint64_t no_time = 0x21 << 16;
constexpr std::uint64_t plain_file = std::uint64_t{0100644} << 16;
constexpr std::size_t piece_bytes = 1 << 20;

class Deflater {
 public:
  explicit Deflater(OutputFile& file) : file_(file) {
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { deflateEnd(&stream_); }

  void write(std::string_view piece, int flush) {
    stream_.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream_.avail_in = piece.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
      stream_.avail_out = output_.size();
      deflate(&stream_, flush);
      file_.append({output_.data(), output_.size() - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

 private:
  OutputFile& file_;
  z_stream stream_ = {};
  std::string output_ = std::string(1 << 16, '\0');
};

/// The fields that a member's own header and its entry in the listing share. Sizes always take the
/// zip64 form, so that a header's length is known before they are.
void write_description(ByteWriter& out, const ZipMember& member, std::size_t wide_fields) {
  out.fixed(zip64_version, 2);
  out.fixed(member.flags, 2);
  out.fixed(member.method, 2);
  out.fixed(no_time, 4);
  out.fixed(member.checksum, 4);
  out.fixed(zip::elsewhere, 4);
  out.fixed(zip::elsewhere, 4);
  out.fixed(member.name.size(), 2);
  out.fixed(4 + 8 * wide_fields, 2);
}

void write_name_and_sizes(ByteWriter& out, const ZipMember& member, std::size_t wide_fields) {
  out.raw(member.name);
  out.fixed(zip::wide_tag, 2);
  out.fixed(8 * wide_fields, 2);
  out.fixed(member.bytes);
  out.fixed(member.packed_bytes);
}

std::string header_of(const ZipMember& member) {
  ByteWriter out;
  out.raw(zip::member_mark);
  write_description(out, member, 2);
  write_name_and_sizes(out, member, 2);
  return out.take();
}

}  // namespace

void ZipWriter::add(const std::string& name, std::initializer_list<std::string_view> parts) {
  if (name.size() > 0xffff)
    fail<ArgumentError>("the name {} is too long for a zip archive", shown(name));
  ZipMember member = {.name = name,
                      .flags = name_is_utf8,
                      .method = compress_ ? zip::deflated : zip::stored,
                      .offset = file_.size()};
  file_.append(header_of(member));
  const std::uint64_t start = file_.size();
  std::optional<Deflater> deflater;
  if (compress_) deflater.emplace(file_);
  for (const std::string_view part : parts) {
    member.bytes += part.size();
    for (std::size_t done = 0; done < part.size(); done += piece_bytes) {
      check_interrupt();
      const std::string_view piece = part.substr(done, piece_bytes);
      member.checksum =
          crc32_z(member.checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
      deflater ? deflater->write(piece, Z_NO_FLUSH) : file_.append(piece);
    }
  }
  if (deflater) deflater->write({}, Z_FINISH);
  member.packed_bytes = file_.size() - start;
  file_.overwrite(member.offset, header_of(member));

  ++count_;
  listing_.raw(zip::listing_mark);
  listing_.fixed(made_on_unix | zip64_version, 2);
  write_description(listing_, member, 3);
  listing_.fixed(0, 6);  // No comment, the first disk, and binary contents.
  listing_.fixed(plain_file, 4);
  listing_.fixed(zip::elsewhere, 4);
  write_name_and_sizes(listing_, member, 3);
  listing_.fixed(member.offset);
}

void ZipWriter::finish() {
  const std::uint64_t start = file_.size();
  const std::uint64_t bytes = listing_.bytes().size();
  file_.append(listing_.bytes());
  ByteWriter end;
  if (count_ >= 0xffff || start >= zip::elsewhere || bytes >= zip::elsewhere) {
    end.raw(zip::end64_mark);
    end.fixed(44);  // The length of the rest of this record.
    end.fixed(made_on_unix | zip64_version, 2);
    end.fixed(zip64_version, 2);
    end.fixed(0);  // Disk numbers.
    for (const std::uint64_t field : {count_, count_, bytes, start}) end.fixed(field);
    end.raw(zip::locator_mark);
    end.fixed(0, 4);
    end.fixed(file_.size());
    end.fixed(1, 4);  // The number of disks.
  }
  end.raw(zip::end_mark);
  end.fixed(0, 4);
  for (const std::uint64_t count : {count_, count_})
    end.fixed(std::min<std::uint64_t>(count, 0xffff), 2);
  for (const std::uint64_t field : {bytes, start}) end.fixed(std::min(field, zip::elsewhere), 4);
  end.fixed(0, 2);
  file_.append(end.bytes());
}

}  // namespace tenfold::tensor_files
