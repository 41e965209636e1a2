#include "runtime/src/files/archive.h"

#include <bit>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

[[noreturn]] void refuse_later(std::string_view what) {
  fail<UnsupportedError>(
      "it needs {}, which this release does not know; upgrade Tenfold to the release that saved it",
      what);
}

}  // namespace

bool Archive::starts_field(int number, bool is_written) {
  if (!reader_) {
    if (is_written) writer_.number(number);
    return is_written;
  }
  ByteReader ahead = *reader_;
  if (std::cmp_not_equal(ahead.number(), number)) return false;
  reader_ = ahead;
  return true;
}

void Archive::end() {
  if (!reader_) return writer_.number(0);
  if (const std::uint64_t number = reader_->number(); number != 0) {
    refuse_later(fmt::format("field {} of a record", number));
  }
}

void Archive::integer(std::int64_t& value, std::int64_t least, std::int64_t greatest) {
  if (!reader_) return writer_.integer(value);
  value = reader_->integer();
  if (value < least || value > greatest) {
    fail<FileError>("it is malformed: {} stands where a number from {} to {} belongs", value, least,
                    greatest);
  }
}

void Archive::real(double& value) {
  if (!reader_) return writer_.fixed(std::bit_cast<std::uint64_t>(value));
  value = std::bit_cast<double>(reader_->fixed());
}

void Archive::text(std::string& value) {
  if (!reader_) {
    const auto [known, is_new] = text_numbers_.try_emplace(value, text_numbers_.size() + 1);
    writer_.integer(is_new ? 0 : static_cast<std::int64_t>(known->second));
    if (is_new) writer_.string(value);
    return;
  }
  std::int64_t number = 0;
  integer(number, 0, std::ssize(texts_));
  value = number == 0 ? texts_.emplace_back(reader_->string()) : texts_[number - 1];
}

std::size_t Archive::length(std::size_t written) {
  auto count = static_cast<std::int64_t>(written);
  integer(count, 0, reader_ ? std::ssize(reader_->rest()) : count);
  return count;
}

void Archive::refuse_unknown(std::string_view what, std::string_view name) const {
  if (!reader_) fail<InternalError>("internal error, please report it: a {} has no name", what);
  refuse_later(fmt::format("the {} '{}'", what, name));
}

void Archive::refuse_missing(int number) const {
  fail<FileError>("it is malformed: a record lacks its field {}", number);
}

void transcribe(Archive& archive, Pool::Piece& piece) {
  transcribe(archive, piece.offset);
  transcribe(archive, piece.size);
}

}  // namespace tenfold
