#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace tenfold {

/// The absolute path of the loaded library that `address` lies in.
std::filesystem::path library_holding(const void* address);

/// Has `write_object` write an object file into a private temporary folder, links it against the
/// runtime with the system's `ld`, and loads it. The result is a handle for `dlsym`, or null if
/// there is no linker, no folder to write to, or no permission to run code from it.
std::shared_ptr<void> link_and_load(
    const std::function<void(const std::string& path)>& write_object);

}  // namespace tenfold
