#pragma once

#include <cstdint>

// The HDF5 library crashes or loops on some damaged files, so a program of its own reads them:
// runtime/hdf5_reader. That is given the path, and has a Channel as its standard input. Each
// message starts with a Request or a Reply, and goes on as a ByteWriter writes it.

namespace tenfold::tensor_files::hdf5 {

enum class Request : std::uint8_t {
  /// Gives the name of each dataset.
  List,
  /// Takes a name, and gives the name of a dtype and then each extent.
  Describe,
  /// Takes a name, and gives what Describe does. The raw elements follow the message.
  Read,
};

/// All but the first are followed by the text of the error.
enum class Reply : std::uint8_t { Done, BadFile, Unsupported, NoMemory };

}  // namespace tenfold::tensor_files::hdf5
