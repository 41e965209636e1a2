#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/src/files/disk.h"

namespace tenfold {

/// The files of the disk cache, which lie in a private folder inside the one that the user names.
/// No process ever locks it or waits for another: a file appears whole, by a rename, and any file
/// may be removed at any time. Failures are FileErrors.
class CacheFolder {
 public:
  enum class IfMissing : std::uint8_t { BeEmpty, Make };

  /// Throws if the folder is one that another user could have put code in.
  CacheFolder(const std::filesystem::path& named, IfMissing if_missing);

  /// The only kind of name that `list` counts as an entry.
  static std::string name_for(std::string_view key);
  /// What a file counts as: whole blocks.
  static std::size_t counted_bytes(std::size_t size);

  /// It also marks the entry as used. Nothing if it is missing.
  std::optional<std::string> read(const std::string& name) const;
  /// Gives the number of entries that were evicted to keep within `limit_bytes`.
  std::size_t write(const std::string& name, std::string_view bytes, std::size_t limit_bytes) const;

  struct Usage {
    std::size_t entries = 0;
    std::size_t bytes = 0;
  };
  Usage usage() const;

  /// If more than `limit_bytes` are used, evicts the least recently used until `goal_bytes` are.
  /// Gives their number.
  std::size_t trim(std::size_t limit_bytes, std::size_t goal_bytes) const;
  /// Removes what killed writers have left.
  void remove_leftovers() const;
  void clear() const;

 private:
  bool exists() const { return folder_.number() >= 0; }

  std::filesystem::path path_;
  /// Reads and removals go through this, so they stay in the folder that was checked.
  Descriptor folder_;
};

}  // namespace tenfold
