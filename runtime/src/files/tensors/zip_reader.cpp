#include <zlib.h>

#include <algorithm>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/tensors/zip.h"

namespace tenfold::tensor_files {
namespace {

constexpr std::size_t end_bytes = 22;
constexpr std::size_t locator_bytes = 20;
constexpr std::size_t longest_comment = 0xffff;
/// Deflate can code 258 bytes in two bits, and no more.
constexpr std::uint64_t greatest_ratio = 1032;

/// A record of fixed size that starts with `mark`, without that.
std::string read_record(Source& source, std::string_view mark, std::size_t bytes,
                        std::string_view what) {
  const std::string record = source.read(bytes, what);
  if (!record.starts_with(mark))
    fail<FileError>("it is damaged: {} is not where it should be", what);
  return record.substr(mark.size());
}

struct Listing {
  std::uint64_t count, bytes, offset;
};

Listing find_listing(const InputFile& file) {
  const std::uint64_t start =
      file.size() -
      std::min<std::uint64_t>(file.size(), locator_bytes + end_bytes + longest_comment);
  const std::string tail = file.read(start, file.size());
  const std::size_t end =
      tail.size() < end_bytes ? tail.npos : tail.rfind(zip::end_mark, tail.size() - end_bytes);
  if (end == tail.npos) fail<FileError>("it is cut short: the zip archive's listing is missing");
  const std::string_view text = tail;
  if (end >= locator_bytes && text.substr(end - locator_bytes).starts_with(zip::locator_mark)) {
    FilePart part(file, ByteReader(text.substr(end - locator_bytes + 8)).fixed());
    const std::string record = read_record(part, zip::end64_mark, 56, "the zip64 record");
    ByteReader fields(std::string_view(record).substr(28));
    return {fields.fixed(), fields.fixed(), fields.fixed()};
  }
  ByteReader fields(text.substr(end + 10));
  return {fields.fixed(2), fields.fixed(4), fields.fixed(4)};
}

void read_wide_fields(std::string_view extras, ZipMember& member) {
  for (ByteReader blocks(extras); blocks.rest().size() >= 4;) {
    const std::uint64_t tag = blocks.fixed(2);
    ByteReader block(blocks.raw(blocks.fixed(2)));
    if (tag != zip::wide_tag) continue;
    for (std::uint64_t* const field : {&member.bytes, &member.packed_bytes, &member.offset}) {
      if (*field == zip::elsewhere) *field = block.fixed();
    }
  }
}

ZipMember read_member(Source& listing) {
  const std::string record = read_record(listing, zip::listing_mark, 46, "an entry of the listing");
  ByteReader fields(record);
  ZipMember member;
  fields.raw(4);  // Versions.
  member.flags = fields.fixed(2);
  member.method = fields.fixed(2);
  fields.raw(4);  // The time.
  member.checksum = fields.fixed(4);
  member.packed_bytes = fields.fixed(4);
  member.bytes = fields.fixed(4);
  member.name = listing.read(fields.fixed(2), "a name");
  const std::string extras = listing.read(fields.fixed(2), "an extra field");
  listing.read(fields.fixed(2), "a comment");
  fields.raw(8);  // The disk, and attributes.
  member.offset = fields.fixed(4);
  read_wide_fields(extras, member);
  return member;
}

class Member final : public Source {
 public:
  Member(const InputFile& file, const ZipMember& member, std::uint64_t offset)
      : Source(member.bytes),
        packed_(file, offset, member.packed_bytes),
        expected_(member.checksum),
        is_deflated_(member.method == zip::deflated) {
    if (packed_.left() < member.packed_bytes) {
      fail<FileError>("it is cut short: it takes {} bytes, but {} are left", member.packed_bytes,
                      packed_.left());
    }
    if (is_deflated_ ? member.bytes / greatest_ratio > member.packed_bytes
                     : member.bytes != member.packed_bytes) {
      fail<FileError>("it is damaged: {} bytes cannot unpack to {}", member.packed_bytes,
                      member.bytes);
    }
    if (is_deflated_ && inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }

  ~Member() override {
    if (is_deflated_) inflateEnd(&stream_);
  }

 private:
  void fill(std::span<char> piece) override {
    is_deflated_ ? inflate_into(piece) : packed_.read(piece, "the array");
    checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    if (left() == 0 && checksum_ != expected_)
      fail<FileError>("it is damaged: its checksum is wrong");
  }

  void inflate_into(std::span<char> piece) {
    stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_.avail_out = piece.size();
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        input_ = packed_.read(std::min<std::uint64_t>(packed_.left(), 1 << 16), "the array");
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_.avail_in = input_.size();
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status != Z_OK && (status != Z_STREAM_END || stream_.avail_out > 0)) {
        fail<FileError>("it is damaged: {}",
                        stream_.msg != nullptr ? stream_.msg : "its compressed data ends early");
      }
    }
  }

  FilePart packed_;
  std::uint64_t expected_;
  bool is_deflated_;
  uLong checksum_ = 0;
  z_stream stream_ = {};
  std::string input_;
};

}  // namespace

std::vector<ZipMember> list_zip(const InputFile& file) {
  const Listing listing = find_listing(file);
  FilePart entries(file, listing.offset, listing.bytes);
  if (entries.left() < listing.bytes) {
    fail<FileError>("it is damaged: the zip archive's listing would lie beyond its end");
  }
  std::vector<ZipMember> members;
  while (entries.left() > 0) members.push_back(read_member(entries));
  // Writers without zip64 let the count wrap.
  if (members.size() != listing.count && members.size() % 0x10000 != listing.count) {
    fail<FileError>("it is damaged: it lists {} members, but claims {}", members.size(),
                    listing.count);
  }
  return members;
}

std::unique_ptr<Source> open_zip_member(const InputFile& file, const ZipMember& member) {
  if ((member.flags & 1) != 0) fail<FileError>("it is encrypted");
  if (member.method != zip::stored && member.method != zip::deflated) {
    fail<FileError>("it is compressed by zip's method {}, and only deflate can be read",
                    member.method);
  }
  constexpr std::size_t header_bytes = 30;
  FilePart header(file, member.offset);
  const std::string record = read_record(header, zip::member_mark, header_bytes, "its header");
  ByteReader lengths(std::string_view(record).substr(22));
  const std::string name = header.read(lengths.fixed(2), "its name");
  if (name != member.name) fail<FileError>("it is damaged: its header has another name");
  return std::make_unique<Member>(file, member,
                                  member.offset + header_bytes + name.size() + lengths.fixed(2));
}

}  // namespace tenfold::tensor_files
