#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tenfold/tensor.h"

// What the formats share: how elements pass between tensors and files.

namespace tenfold::tensor_files {

/// Throws FileError if there are too many axes, or the size overflows.
Shape checked_shape(std::span<const std::uint64_t> extents, DType dtype);
std::uint64_t bytes_of(const Shape& shape, DType dtype);

/// A contiguous tensor on the CPU, and its memory.
struct Dense {
  Tensor tensor;
  std::span<char> bytes;

  std::string_view view() const { return {bytes.data(), bytes.size()}; }
};

/// Its elements are yet to be written.
Dense allocate_dense(const Shape& shape, DType dtype);
/// `x`, or a copy of it.
Dense as_dense(const Tensor& x);

/// Gives the tensor once its bytes have been read. Any byte but 0 is true.
Tensor finish(const Dense& dense, bool is_big_endian = false);

/// Text from a file, quoted, shortened and escaped for a message.
std::string shown(std::string_view text);

}  // namespace tenfold::tensor_files
