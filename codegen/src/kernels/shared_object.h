#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace tenfold {

/// The absolute path of the loaded library that `address` lies in.
std::filesystem::path library_holding(const void* address);

/// Where the Halide back end belongs.
std::filesystem::path halide_backend_path();

/// Has `write_object` write an object file into a private temporary folder, links it against the
/// runtime with the system's `ld`, and gives the bytes of the library. Throws UnsupportedError if
/// there is no linker, or no folder to write to.
std::string link_library(const std::function<void(const std::string& path)>& write_object);

/// A handle for `dlsym`. The library is loaded from memory, or where the system forbids that, from
/// a private temporary folder. Throws UnsupportedError if it forbids both.
std::shared_ptr<void> load_library(std::string_view image);

}  // namespace tenfold
