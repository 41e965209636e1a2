#include "codegen/src/kernels/cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/files/checksum.h"
#include "runtime/src/files/paths.h"

namespace tenfold {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_folder_name = "tenfold-kernels";
constexpr std::string_view entry_suffix = ".entry";
constexpr std::size_t block_bytes = 4096;
/// Removing the file of a writer that is merely slow costs it only that entry.
constexpr std::time_t seconds_until_abandoned = 60;

/// The length of this file is the number of blocks in use, or a little more. Appending is atomic,
/// so writers keep the count with no lock, and the folder is read only when it seems to be full.
constexpr const char* tally_name = "tally";

[[noreturn]] void fail_to(std::string_view verb, const fs::path& path) {
  fail<FileError>("cannot {} '{}': {}", verb, path.native(),
                  std::generic_category().message(errno));
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  fstat(file.number(), &status);
  return status;
}

void check_trusted(const struct stat& status, const fs::path& path, bool own_group_may_write) {
  const bool trusts_group = own_group_may_write && status.st_gid == getegid();
  if (status.st_uid != geteuid()) {
    fail<FileError>("'{}' is not trusted, since it belongs to another user", path.native());
  }
  if ((status.st_mode & (trusts_group ? S_IWOTH : S_IWOTH | S_IWGRP)) != 0) {
    fail<FileError>("'{}' is not trusted, since other users can write to it", path.native());
  }
}

void make_private_folders(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno != ENOENT || !path.has_relative_path()) return;
  make_private_folders(path.parent_path());
  mkdir(path.c_str(), S_IRWXU);
}

/// Negative if it is missing.
int open_own_folder(const fs::path& named, bool makes) {
  constexpr int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  if (makes) make_private_folders(named);
  const Descriptor outer(open(named.c_str(), flags));
  if (outer.number() < 0 && errno == ENOENT && !makes) return -1;
  if (outer.number() < 0) fail_to(makes ? "make or open" : "open", named);
  // Many systems give each user a group and a umask of 002, and the inner folder is what protects.
  check_trusted(status_of(outer), named, true);
  if (makes && mkdirat(outer.number(), own_folder_name, S_IRWXU) != 0 && errno != EEXIST) {
    fail_to("write to", named);
  }
  const int inner = openat(outer.number(), own_folder_name, flags | O_NOFOLLOW);
  if (inner < 0 && (errno != ENOENT || makes)) fail_to("open", inside(named, own_folder_name));
  return inner;
}

bool is_entry(std::string_view name) {
  constexpr std::size_t digits = 32;
  return name.find_first_not_of("0123456789abcdef") == digits &&
         name.substr(digits) == entry_suffix;
}

bool is_unfinished(std::string_view name) { return name.starts_with(unfinished_prefix); }

struct File {
  std::string name;
  std::size_t bytes;
  std::pair<std::time_t, long> used_at;
};

std::vector<File> list(const Descriptor& folder, bool (*is_wanted)(std::string_view name)) {
  std::vector<File> files;
  const int number = openat(folder.number(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (number < 0) return files;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(number), closedir);
  if (!listing) close(number);
  while (const dirent* const item = listing ? readdir(listing.get()) : nullptr) {
    struct stat status{};
    if (is_wanted(item->d_name) &&
        fstatat(number, item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISDIR(status.st_mode)) {
      files.push_back({item->d_name,
                       CacheFolder::counted_bytes(status.st_size),
                       {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
    }
  }
  return files;
}

std::size_t total_bytes(const std::vector<File>& files) {
  std::size_t total = 0;
  for (const File& file : files) total += file.bytes;
  return total;
}

int open_tally(const Descriptor& folder) {
  return openat(folder.number(), tally_name,
                O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                S_IRUSR | S_IWUSR);
}

std::size_t tallied_bytes(const Descriptor& tally) {
  return status_of(tally).st_size * block_bytes;
}

/// Going beyond the limit on a file's size would end the process.
bool may_grow_to(std::size_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size < limit.rlim_cur / 2;
}

}  // namespace

CacheFolder::CacheFolder(const fs::path& named, IfMissing if_missing)
    : path_(inside(named, own_folder_name)),
      folder_(open_own_folder(named, if_missing == IfMissing::Make)) {
  if (exists()) check_trusted(status_of(folder_), path_, false);
}

std::string CacheFolder::name_for(std::string_view key) {
  return to_string(checksum_of(key)).append(entry_suffix);
}

std::size_t CacheFolder::counted_bytes(std::size_t size) {
  return (size + block_bytes - 1) / block_bytes * block_bytes;
}

std::optional<std::string> CacheFolder::read(const std::string& name) const {
  // No kernel is near this, and a damaged file must not take all memory.
  constexpr off_t most_bytes = 256 << 20;
  if (!exists()) return {};
  const Descriptor file(
      openat(folder_.number(), name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (file.number() < 0 && errno == ENOENT) return {};
  if (file.number() < 0) fail_to("read", inside(path_, name));
  const struct stat status = status_of(file);
  check_trusted(status, inside(path_, name), false);
  std::string bytes(S_ISREG(status.st_mode) ? std::min(status.st_size, most_bytes) : 0, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = ::read(file.number(), bytes.data() + done, bytes.size() - done);
    if (got < 0 && errno != EINTR) fail_to("read", inside(path_, name));
    if (got == 0) bytes.resize(done);
    if (got > 0) done += got;
  }
  futimens(file.number(), nullptr);
  return bytes;
}

std::size_t CacheFolder::write(const std::string& name, std::string_view bytes,
                               std::size_t limit_bytes) const {
  // The count comes first, so that it includes what a killed writer leaves.
  const Descriptor tally(open_tally(folder_));
  if (tally.number() < 0) fail_to("write", inside(path_, tally_name));
  const std::size_t before = tallied_bytes(tally);
  const std::size_t blocks = counted_bytes(bytes.size()) / block_bytes;
  errno = EFBIG;
  if (!may_grow_to(before / block_bytes + blocks) || !tally.write_all(std::string(blocks, '\0'))) {
    fail_to("write", inside(path_, tally_name));
  }
  // After a power cut the checksum finds what did not reach the disk, so nothing waits for it.
  write_atomically(inside(path_, name), bytes,
                   {.permissions = S_IRUSR | S_IWUSR, .is_durable = false});
  // An empty tally may have been lost, and says nothing.
  if (before != 0 && tallied_bytes(tally) <= limit_bytes) return 0;
  // Room for many more, so that the cost of reading the folder is shared among them.
  const std::size_t goal = std::max(limit_bytes - limit_bytes / 4, blocks * block_bytes);
  return trim(before == 0 ? limit_bytes : goal, goal);
}

CacheFolder::Usage CacheFolder::usage() const {
  const std::vector<File> entries = list(folder_, is_entry);
  return {entries.size(), total_bytes(entries)};
}

std::size_t CacheFolder::trim(std::size_t limit_bytes, std::size_t goal_bytes) const {
  if (!exists()) return 0;
  const Descriptor tally(open_tally(folder_));
  const std::size_t before = tallied_bytes(tally);
  remove_leftovers();
  const std::size_t unfinished = total_bytes(list(folder_, is_unfinished));
  std::vector<File> entries = list(folder_, is_entry);
  std::size_t bytes = total_bytes(entries);
  std::size_t evicted = 0;
  if (bytes > limit_bytes) {
    std::ranges::sort(entries, {}, &File::used_at);
    for (auto entry = entries.begin(); entry != entries.end() && bytes > goal_bytes; ++entry) {
      const bool removed = unlinkat(folder_.number(), entry->name.c_str(), 0) == 0;
      if (removed || errno == ENOENT) bytes -= entry->bytes;
      evicted += removed ? 1 : 0;
    }
  }
  const std::size_t meanwhile = std::max(tallied_bytes(tally), before) - before;
  const std::size_t blocks = (bytes + unfinished + meanwhile) / block_bytes;
  if (!may_grow_to(blocks) || ftruncate(tally.number(), static_cast<off_t>(blocks)) != 0) {
    unlinkat(folder_.number(), tally_name, 0);
  }
  return evicted;
}

void CacheFolder::remove_leftovers() const {
  for (const File& file : list(folder_, is_unfinished)) {
    if (std::abs(std::time(nullptr) - file.used_at.first) < seconds_until_abandoned) continue;
    unlinkat(folder_.number(), file.name.c_str(), 0);
  }
}

void CacheFolder::clear() const {
  const auto is_ours = [](std::string_view name) {
    return is_entry(name) || is_unfinished(name) || name == tally_name;
  };
  for (const File& file : list(folder_, is_ours)) {
    if (unlinkat(folder_.number(), file.name.c_str(), 0) != 0 && errno != ENOENT) {
      fail_to("remove", inside(path_, file.name));
    }
  }
}

}  // namespace tenfold
