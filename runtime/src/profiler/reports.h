#pragma once

#include <span>
#include <string>

#include "runtime/src/profiler/recording.h"

namespace tenfold {

std::string as_table(std::span<const ProfileRow> rows);

/// Valid JSON whatever bytes the names hold.
std::string as_chrome_trace(const Profile& profile);

}  // namespace tenfold
