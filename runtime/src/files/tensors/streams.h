#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "runtime/src/files/disk.h"

namespace tenfold::tensor_files {

/// Bytes that are read in order, and whose number is known.
class Source {
 public:
  explicit Source(std::uint64_t size) : left_(size) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  std::uint64_t left() const { return left_; }

  /// These throw FileError, in which `what` names the bytes, unless that many are left.
  void read(std::span<char> bytes, std::string_view what);
  std::string read(std::uint64_t count, std::string_view what);

 private:
  /// Fills a piece that is neither empty nor huge. `left()` no longer counts it.
  virtual void fill(std::span<char> piece) = 0;
  void require(std::uint64_t count, std::string_view what) const;

  std::uint64_t left_;
};

/// The part of a file from `offset`, up to `size` bytes or the file's end.
class FilePart final : public Source {
 public:
  FilePart(const InputFile& file, std::uint64_t offset, std::uint64_t size = UINT64_MAX);

 private:
  void fill(std::span<char> piece) override;

  const InputFile& file_;
  std::uint64_t offset_;
};

}  // namespace tenfold::tensor_files
