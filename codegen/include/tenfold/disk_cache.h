#pragma once

#include <cstddef>
#include <filesystem>

#include "tenfold/settings.h"

// Compiled kernels are kept on disk, so that later processes need not compile them. Any number of
// processes may share the folder. A cache that cannot be used costs only speed, and the log's topic
// "disk_cache" says why.

namespace tenfold {

/// The cache's folder, which is empty if the cache is off. It starts as TENFOLD_CACHE_DIR, where
/// "off" means off; else as `tenfold` in XDG_CACHE_HOME or in ~/.cache.
std::filesystem::path cache_dir();
/// An empty path turns the cache off. The folder is made when there is something to put in it. One
/// that another user owns or can write to is not used.
void set_cache_dir(const std::filesystem::path& folder);

/// Entries and bytes are the folder's, for which it is read. The other counts are this process's.
CacheStatistics disk_cache_statistics();
/// The limit that this process keeps the folder to, from now on. It starts as 1 GiB.
void set_disk_cache_limit(std::size_t bytes);
/// Removes Tenfold's entries, and no other file. Throws FileError if some cannot be removed.
void clear_disk_cache();

}  // namespace tenfold
