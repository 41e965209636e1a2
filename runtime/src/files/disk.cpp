#include "runtime/src/files/disk.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const std::string& path, int error) {
  fail<FileError>("cannot {} '{}': {}", verb, path, std::generic_category().message(error));
}

/// The system would take a zero for the end of the path, and so open another file.
const char* checked(const std::string& path) {
  if (path.find('\0') != std::string::npos) {
    fail<FileError>("the path that starts '{}' holds a zero byte", path.c_str());
  }
  return path.c_str();
}

/// Writing beyond this limit would end the process with SIGXFSZ.
bool exceeds_size_limit(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
         bytes > limit.rlim_cur;
}

/// Processes on other hosts, or in other containers, may have this one's number.
int create_unfinished(const std::string& path, mode_t permissions, std::string& name) {
  // Renaming would put a plain file in the place of a device or a pipe.
  if (struct stat old{}; stat(checked(path), &old) == 0) {
    if (!S_ISREG(old.st_mode)) {
      fail<FileError>("cannot write '{}': it exists, and is no regular file", path);
    }
    permissions &= old.st_mode | S_IRWXU;
  }
  static std::atomic<std::uint64_t> made = 0;
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  for (;;) {
    name = fmt::format("{}{}{}-{}", folder, unfinished_prefix, getpid(), made++);
    const int number = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (number >= 0) return number;
    if (errno != EEXIST && errno != EINTR) fail_to("write", path, errno);
  }
}

/// Some file systems report a failed write only when a descriptor is closed.
bool flushes(const Descriptor& file, bool is_durable) {
  if (is_durable) return fsync(file.number()) == 0 || errno == EINVAL;
  const int copy = fcntl(file.number(), F_DUPFD_CLOEXEC, 0);
  return copy >= 0 && close(copy) == 0;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool Descriptor::write_all(std::string_view bytes) const {
  if (exceeds_size_limit(bytes.size())) {
    errno = EFBIG;
    return false;
  }
  while (!bytes.empty()) {
    const ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(open(checked(path_), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (descriptor_.number() < 0 || fstat(descriptor_.number(), &status) != 0) {
    fail_to("read", path_, errno);
  }
  if (!S_ISREG(status.st_mode)) fail<FileError>("cannot read '{}': it is no regular file", path_);
  size_ = status.st_size;
}

std::string InputFile::read(std::uint64_t offset, std::uint64_t count) const {
  std::string bytes(std::min(count, size_ - std::min(offset, size_)), '\0');
  bytes.resize(read_into(offset, bytes));
  return bytes;
}

std::size_t InputFile::read_into(std::uint64_t offset, std::span<char> bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t got = pread(descriptor_.number(), bytes.data() + done, bytes.size() - done,
                              static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail_to("read", path_, errno);
    if (got > 0) done += got;
  }
  return done;
}

OutputFile::OutputFile(std::string path, const WriteOptions& options)
    : path_(std::move(path)),
      is_durable_(options.is_durable),
      descriptor_(create_unfinished(path_, options.permissions, unfinished_)) {}

OutputFile::~OutputFile() {
  if (!unfinished_.empty()) unlink(unfinished_.c_str());
}

void OutputFile::append(std::string_view bytes) {
  size_ += bytes.size();
  if (exceeds_size_limit(size_)) fail_to("write", path_, EFBIG);
  if (!descriptor_.write_all(bytes)) fail_to("write", path_, errno);
}

void OutputFile::overwrite(std::uint64_t offset, std::string_view bytes) {
  if (lseek(descriptor_.number(), static_cast<off_t>(offset), SEEK_SET) < 0 ||
      !descriptor_.write_all(bytes) || lseek(descriptor_.number(), 0, SEEK_END) < 0) {
    fail_to("write", path_, errno);
  }
}

void OutputFile::check_room(std::uint64_t bytes) const {
  if (exceeds_size_limit(bytes)) fail_to("write", path_, EFBIG);
  // A file system that cannot reserve room says nothing about it.
  if (fallocate(descriptor_.number(), 0, 0, static_cast<off_t>(bytes)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    fail_to("write", path_, errno);
  }
  if (ftruncate(descriptor_.number(), 0) != 0) fail_to("write", path_, errno);
}

void OutputFile::commit() {
  if (!flushes(descriptor_, is_durable_) || std::rename(unfinished_.c_str(), path_.c_str()) != 0) {
    fail_to("write", path_, errno);
  }
  unfinished_.clear();
}

void write_atomically(const std::string& path, std::string_view bytes,
                      const WriteOptions& options) {
  OutputFile file(path, options);
  file.append(bytes);
  file.commit();
}

}  // namespace tenfold
