#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tenfold/device.h"
#include "tenfold/executable.h"
#include "tenfold/extension.h"

// Loading needs tenfold::runtime alone. A saved Executable is machine code, so load one only from a
// source that you would take a shared library from.

namespace tenfold {

struct LoadExecutableOptions {
  /// The extension ops that the file may use. Each is found by its name and version.
  std::vector<Extension> extensions = {};
  /// Where to run. By default, the device that the function was traced for if the file has code
  /// for it, and else the only kind that it has code for.
  std::optional<Device> device = {};
};

/// Takes the best of the file's targets that the device runs.
///
/// A file that is missing, cut, altered or of another kind is a FileError. One from a later
/// release, or with no target that this machine runs, is an UnsupportedError. An extension op that
/// is not given is an ArgumentError.
Executable load_executable(const std::string& path, const LoadExecutableOptions& options = {});

/// The same for a file's contents, which are not needed afterwards.
Executable load_executable(std::span<const std::byte> bytes,
                           const LoadExecutableOptions& options = {});

/// For language bindings. It is not a stable interface.
namespace detail {

struct ExecutableWithTrees {
  Executable executable;
  /// How the binding that saved it nests its inputs and outputs, or empty.
  std::string trees;
};

ExecutableWithTrees load_executable_with_trees(const std::string& path,
                                               const LoadExecutableOptions& options);
ExecutableWithTrees load_executable_with_trees(std::span<const std::byte> bytes,
                                               const LoadExecutableOptions& options);

}  // namespace detail
}  // namespace tenfold
