#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "tenfold/tensor.h"

// Tensors in files that other programs read and write. A file that cannot be read or written, or is
// cut, damaged or of another kind, is a FileError that names the cause. Nothing in a file is ever
// run, so pickled objects are refused.

namespace tenfold {

enum class FileFormat : std::uint8_t {
  /// NumPy's .npy, which holds one tensor. The others hold any number, by name.
  Npy,
  Npz,
  Safetensors,
  /// It needs the HDF5 library, which is opened at first use. A '/' in a name makes a group.
  Hdf5,
};

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

struct SaveTensorsOptions {
  /// By default it follows the path's ending: .npy, .npz, .safetensors, .h5 or .hdf5.
  std::optional<FileFormat> format = {};
  /// For .npz and HDF5.
  bool compress = false;
};

/// Others see the old file or the whole of the new one, and after a failure the old one is as it
/// was. A dtype that the format lacks is a DTypeError.
void save(const std::string& path, const Tensor& x, const SaveTensorsOptions& options = {});
void save(const std::string& path, const NamedTensors& tensors,
          const SaveTensorsOptions& options = {});

struct LoadTensorsOptions {
  /// The one tensor to read. The others are not looked at.
  std::optional<std::string> name = {};
  Device device = {};
  /// If the tensors would take more, none is read, and it is a MemoryError. The default is the
  /// size of this machine's memory.
  std::optional<std::uint64_t> max_bytes = {};
};

/// The tensor of a .npy file, or the one of another file that `name` picks. The format is told from
/// the contents.
Tensor load(const std::string& path, const LoadTensorsOptions& options = {});

/// The tensors of any file but a .npy.
NamedTensors load_all(const std::string& path, const LoadTensorsOptions& options = {});

namespace detail {

/// Whichever of those two suits the file, for language bindings.
std::variant<Tensor, NamedTensors> load_either(const std::string& path,
                                               const LoadTensorsOptions& options);

}  // namespace detail
}  // namespace tenfold
