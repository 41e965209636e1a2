#include "runtime/src/files/tensors/elements.h"

#include <algorithm>
#include <bit>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "tenfold/creation.h"

namespace tenfold::tensor_files {

static_assert(std::endian::native == std::endian::little, "files are written as memory is");

namespace {

Dense with_memory(Tensor x) {
  char* const data = reinterpret_cast<char*>(array_of(x, "save").data);
  const std::uint64_t count = bytes_of(x.shape(), x.dtype());
  return {std::move(x), {data, count}};
}

template <std::size_t width>
void reverse_each(std::span<char> bytes) {
  for (char* part = bytes.data(); part != bytes.data() + bytes.size(); part += width) {
    std::reverse(part, part + width);
  }
}

}  // namespace

Shape checked_shape(std::span<const std::uint64_t> extents, DType dtype) {
  if (extents.size() > max_rank) {
    fail<FileError>("it has {} axes, and a tensor has at most {}", extents.size(), max_rank);
  }
  // Strides must fit even if the tensor is empty.
  std::uint64_t bytes = itemsize(dtype);
  for (const std::uint64_t extent : extents) {
    if (__builtin_mul_overflow(bytes, std::max<std::uint64_t>(extent, 1), &bytes) ||
        bytes >> 62 != 0) {
      fail<FileError>("the size of its shape, {}, overflows", list_to_string(extents));
    }
  }
  Shape shape;
  for (const std::uint64_t extent : extents) shape.push_back(extent);
  return shape;
}

std::uint64_t bytes_of(const Shape& shape, DType dtype) {
  return (element_count(shape) * itemsize(dtype)).value();
}

Dense allocate_dense(const Shape& shape, DType dtype) {
  return with_memory(allocate_tensor({dtype, shape}));
}

Dense as_dense(const Tensor& x) { return with_memory(contiguous(detached(x).to(cpu()))); }

Tensor finish(const Dense& dense, bool is_big_endian) {
  const DType dtype = dense.tensor.dtype();
  if (dtype == bool_) {
    for (char& byte : dense.bytes) byte = static_cast<char>(byte != 0);
  }
  switch (is_big_endian ? itemsize(real_dtype(dtype)) : 1) {
    case 2: reverse_each<2>(dense.bytes); break;
    case 4: reverse_each<4>(dense.bytes); break;
    case 8: reverse_each<8>(dense.bytes); break;
  }
  return dense.tensor;
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::string result = "'";
  for (const unsigned char byte : text.substr(0, longest)) {
    result += byte < ' ' || byte > '~' ? fmt::format("\\x{:02x}", byte)
                                       : std::string(1, static_cast<char>(byte));
  }
  return result + (text.size() > longest ? "...'" : "'");
}

}  // namespace tenfold::tensor_files
