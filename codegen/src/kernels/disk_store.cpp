#include "codegen/src/kernels/disk_store.h"

#include <cstdlib>
#include <mutex>
#include <utility>

#include "codegen/src/kernels/cache_folder.h"
#include "runtime/src/files/bytes.h"
#include "runtime/src/files/checksum.h"
#include "runtime/src/files/paths.h"
#include "runtime/src/log/log.h"
#include "runtime/src/threads/mutex.h"
#include "tenfold/disk_cache.h"

namespace tenfold {
namespace {

namespace fs = std::filesystem;
using IfMissing = CacheFolder::IfMissing;

/// An entry is this, the checksum of the rest, the key as a string, and the value.
constexpr std::string_view signature = "tenfold cache 1\n";

/// The working directory may change.
fs::path made_absolute(const fs::path& path) {
  std::error_code error;
  return path.empty() ? path : fs::absolute(path, error);
}

/// A program with raised privileges sees none, since its caller could have it load any code.
fs::path path_in(const char* variable) {
  const char* const text = secure_getenv(variable);
  return text == nullptr ? "" : text;
}

fs::path default_folder() {
  const fs::path named = path_in("TENFOLD_CACHE_DIR");
  if (!named.empty()) return named == "off" ? "" : made_absolute(named);
  // The XDG Base Directory Specification says to ignore a relative path.
  if (const fs::path base = path_in("XDG_CACHE_HOME"); base.is_absolute())
    return inside(base, "tenfold");
  const fs::path home = path_in("HOME");
  return home.is_absolute() ? inside(home, ".cache/tenfold") : "";
}

struct State {
  Mutex mutex;
  fs::path folder = default_folder();
  bool has_written = false;
  /// All but the entries and bytes.
  CacheStatistics figures{.limit_bytes = std::size_t{1} << 30};
};

State& shared_state() {
  // Never destroyed, since other threads may be compiling while the process exits.
  static auto* const state = new State;
  return *state;
}

template <class Use>
auto with_state(const Use& use) {
  State& state = shared_state();
  const std::scoped_lock lock(state.mutex);
  return use(state);
}

void count_evictions(std::size_t count) {
  if (count == 0) return;
  with_state([&](State& state) { state.figures.evictions += count; });
  write_log(LogTopic::DiskCache, "evicted the {} least recently used entries", count);
}

std::string make_entry(std::string_view key, std::string_view value) {
  ByteWriter body;
  body.string(key);
  body.raw(value);
  const Checksum checksum = checksum_of(body.bytes());
  ByteWriter entry;
  entry.raw(signature);
  entry.fixed(checksum.low);
  entry.fixed(checksum.high);
  entry.raw(body.bytes());
  return entry.take();
}

std::optional<std::string_view> value_in(std::string_view entry, std::string_view key) try {
  ByteReader reader(entry);
  if (reader.raw(signature.size()) != signature) return {};
  const Checksum stated{reader.fixed(), reader.fixed()};
  if (checksum_of(reader.rest()) != stated || reader.string() != key) return {};
  return reader.rest();
} catch (const FileError&) {
  return {};
}

std::optional<std::string> look_up(const fs::path& folder, std::string_view key) try {
  const std::string name = CacheFolder::name_for(key);
  const std::optional<std::string> entry = CacheFolder(folder, IfMissing::BeEmpty).read(name);
  const std::optional<std::string_view> value = entry ? value_in(*entry, key) : std::nullopt;
  write_log(LogTopic::DiskCache, "{} {}", name,
            value   ? "is found"
            : entry ? "is damaged, and will be rebuilt"
                    : "is missing");
  return std::optional<std::string>(value);
} catch (const FileError& error) {
  write_log(LogTopic::DiskCache, "nothing is read: {}", error.what());
  return {};
}

}  // namespace

bool is_disk_cache_on() {
  return with_state([](const State& state) { return !state.folder.empty(); });
}

std::optional<std::string> find_on_disk(std::string_view key) {
  const fs::path folder = cache_dir();
  if (folder.empty()) return {};
  std::optional<std::string> value = look_up(folder, key);
  with_state([&](State& state) { ++(value ? state.figures.hits : state.figures.misses); });
  return value;
}

void store_on_disk(std::string_view key, std::string_view value) try {
  const fs::path named = cache_dir();
  if (named.empty()) return;
  const std::size_t limit =
      with_state([](const State& state) { return state.figures.limit_bytes; });
  const std::string entry = make_entry(key, value);
  if (CacheFolder::counted_bytes(entry.size()) > limit) {
    fail<FileError>("an entry of {} bytes does not fit the limit of {}", entry.size(), limit);
  }
  const CacheFolder folder(named, IfMissing::Make);
  // Once for each process that compiles, beside which it costs little.
  if (!with_state([](State& state) { return std::exchange(state.has_written, true); })) {
    folder.remove_leftovers();
  }
  const std::string name = CacheFolder::name_for(key);
  const std::size_t evicted = folder.write(name, entry, limit);
  write_log(LogTopic::DiskCache, "{} is written to {}", name, named.native());
  count_evictions(evicted);
} catch (const FileError& error) {
  write_log(LogTopic::DiskCache, "nothing is written: {}", error.what());
}

fs::path cache_dir() {
  return with_state([](const State& state) { return state.folder; });
}

void set_cache_dir(const fs::path& folder) {
  if (folder.native().find('\0') != std::string::npos) {
    fail<ArgumentError>("set_cache_dir: the path that starts '{}' holds a zero byte",
                        folder.c_str());
  }
  fs::path absolute = made_absolute(folder);
  with_state([&](State& state) {
    state.folder = std::move(absolute);
    state.has_written = false;
  });
}

CacheStatistics disk_cache_statistics() {
  CacheStatistics figures = with_state([](const State& state) { return state.figures; });
  try {
    const CacheFolder::Usage usage = CacheFolder(cache_dir(), IfMissing::BeEmpty).usage();
    figures.entries = usage.entries;
    figures.bytes = usage.bytes;
  } catch (const FileError& error) {
    write_log(LogTopic::DiskCache, "nothing is counted: {}", error.what());
  }
  return figures;
}

void set_disk_cache_limit(std::size_t bytes) try {
  with_state([&](State& state) { state.figures.limit_bytes = bytes; });
  count_evictions(CacheFolder(cache_dir(), IfMissing::BeEmpty).trim(bytes, bytes));
} catch (const FileError& error) {
  write_log(LogTopic::DiskCache, "nothing is evicted: {}", error.what());
}

void clear_disk_cache() try {
  CacheFolder(cache_dir(), IfMissing::BeEmpty).clear();
} catch (const FileError& error) {
  fail<FileError>("clear_disk_cache: {}", error.what());
}

}  // namespace tenfold
