#include "runtime/src/files/tensors/streams.h"

#include <algorithm>

#include "runtime/src/core/fail.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold::tensor_files {

void Source::require(std::uint64_t count, std::string_view what) const {
  if (count > left_) {
    fail<FileError>("it is cut short: {} takes {} bytes, but {} are left", what, count, left_);
  }
}

void Source::read(std::span<char> bytes, std::string_view what) {
  // A checksum then finds each piece still in the cache.
  constexpr std::size_t piece_bytes = 1 << 20;
  require(bytes.size(), what);
  while (!bytes.empty()) {
    check_interrupt();
    const std::span<char> piece = bytes.first(std::min(bytes.size(), piece_bytes));
    left_ -= piece.size();
    fill(piece);
    bytes = bytes.subspan(piece.size());
  }
}

std::string Source::read(std::uint64_t count, std::string_view what) {
  require(count, what);
  std::string bytes(count, '\0');
  read(bytes, what);
  return bytes;
}

FilePart::FilePart(const InputFile& file, std::uint64_t offset, std::uint64_t size)
    : Source(std::min(size, file.size() - std::min(offset, file.size()))),
      file_(file),
      offset_(offset) {}

void FilePart::fill(std::span<char> piece) {
  if (file_.read_into(offset_, piece) != piece.size()) {
    fail<FileError>("it was cut short while it was read");
  }
  offset_ += piece.size();
}

}  // namespace tenfold::tensor_files
