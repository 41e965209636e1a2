#pragma once

#include <string>
#include <string_view>

#include "runtime/src/files/tensors/streams.h"
#include "tenfold/tensor.h"

// The start of a .npy file, as numpy.lib.format describes it: a magic string, a version, a length,
// and a Python dict.

namespace tenfold::tensor_files {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  DType dtype;
  Shape shape;
  bool is_big_endian;
  bool is_column_major;
};

/// Also checks that just the elements are left.
NpyHeader read_npy_header(Source& source);

/// For a row-major tensor.
std::string npy_header_of(const Tensor& x);

}  // namespace tenfold::tensor_files
