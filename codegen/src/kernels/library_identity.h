#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// An identity is text that changes when a shared library is rebuilt, and not when it is moved or
// installed: its GNU build ID, or for a library with none, the size and time of its file. It is
// empty if there is no such library.

namespace tenfold {

/// Of the loaded library whose file has this name, whatever has happened to the file since.
std::string identity_of_loaded(std::string_view name);

/// The library is not loaded for this.
std::string identity_of_file(const std::filesystem::path& path);

/// Of the library that the loader would give for this bare name, to a library whose run path is
/// `beside`. It is not loaded for this.
std::string expected_identity(const std::string& name, const std::filesystem::path& beside = {});

/// In hexadecimal; empty if the file has none, or has only the room for one.
std::string build_id_of(const std::filesystem::path& path);

}  // namespace tenfold
