#pragma once

#include <filesystem>

// libstdc++ 12 corrupts a path if an allocation fails while it appends to it, so these take the
// place of `/` and `replace_filename`.

namespace tenfold {

/// `name` is relative.
inline std::filesystem::path inside(const std::filesystem::path& folder,
                                    const std::filesystem::path& name) {
  const bool needs_slash = !folder.empty() && !folder.native().ends_with('/');
  return folder.native() + (needs_slash ? "/" : "") + name.native();
}

inline std::filesystem::path beside(const std::filesystem::path& file,
                                    const std::filesystem::path& name) {
  return inside(file.parent_path(), name);
}

}  // namespace tenfold
