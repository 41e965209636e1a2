#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Whole files. Every failure is a FileError that gives the path and the system's reason.

namespace tenfold {

/// A file descriptor, closed with the object. It is negative if there is none.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  /// False on failure, with `errno` set.
  bool write_all(std::string_view bytes) const;

 private:
  int number_;
};

/// A regular file that is open for reading. Any other kind is refused, since a pipe could block.
class InputFile {
 public:
  explicit InputFile(std::string path);

  /// As it was when it was opened.
  std::uint64_t size() const { return size_; }
  /// Fewer bytes if the file ends first.
  std::string read(std::uint64_t offset, std::uint64_t count) const;
  /// The same, into the caller's memory. Gives the number of bytes.
  std::size_t read_into(std::uint64_t offset, std::span<char> bytes) const;
  std::string read_all() const { return read(0, size_); }

 private:
  std::string path_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

struct WriteOptions {
  /// Less the process's umask, and less what the file that is replaced denies to other users.
  mode_t permissions = 0666;
  /// Whether the bytes reach the disk before the name does, so that a power cut does no harm.
  bool is_durable = true;
};

/// How the name of a file starts while it is being written. A killed process leaves one behind.
inline constexpr std::string_view unfinished_prefix = ".tenfold-unfinished-";

/// A new file beside `path`, which `commit` renames, so that others see the old file or the whole
/// of the new one. Without that it is removed, and the old one is as it was.
class OutputFile {
 public:
  explicit OutputFile(std::string path, const WriteOptions& options = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::uint64_t size() const { return size_; }
  void append(std::string_view bytes);
  /// Replaces bytes that have been appended.
  void overwrite(std::uint64_t offset, std::string_view bytes);
  void commit();

  /// These are for a library that writes the file itself.
  const std::string& unfinished_path() const { return unfinished_; }
  void check_room(std::uint64_t bytes) const;

 private:
  std::string path_;
  bool is_durable_;
  std::string unfinished_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

void write_atomically(const std::string& path, std::string_view bytes,
                      const WriteOptions& options = {});

}  // namespace tenfold
