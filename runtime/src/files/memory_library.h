#pragma once

#include <memory>
#include <string_view>

namespace tenfold {

/// Loads a shared library from its bytes, with no folder to write to. What it imports from the
/// runtime is found if it names that library by its soname alone. The result is a handle for
/// `dlsym`, which holds no file descriptor. Throws UnsupportedError if the system refuses.
std::shared_ptr<void> load_library_from_memory(std::string_view image);

}  // namespace tenfold
