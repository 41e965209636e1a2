#pragma once

#include <optional>
#include <string>
#include <string_view>

// The disk cache as a map between byte strings. A failure of the disk is a miss, or a value that is
// not kept, and a line in the log.

namespace tenfold {

bool is_disk_cache_on();

/// The whole key is compared. The value is a copy that has been checked, so nothing that happens to
/// the file afterwards matters.
std::optional<std::string> find_on_disk(std::string_view key);

void store_on_disk(std::string_view key, std::string_view value);

}  // namespace tenfold
