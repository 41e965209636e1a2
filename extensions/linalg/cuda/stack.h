#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tenfold/gpu_buffer.h"

// The memory that cuSOLVER and cuBLAS are given. They read a matrix by columns, and so take a
// row-major one for its transpose.

namespace tenfold::linalg::cuda {

/// Converts to whichever pointer a function takes.
struct Address {
  void* pointer = nullptr;

  template <class T>
  operator T*() const {
    return static_cast<T*>(pointer);
  }
};

/// A scalar of a float or complex dtype, on the host.
Address host_one(DType dtype);
Address host_zero();

/// An array for each item of a batch, along axis 0.
class Stack {
 public:
  Stack(DType dtype, const Shape& shape, Device device);
  /// A copy.
  explicit Stack(const Tensor& x);

  DType dtype() const { return buffer_.dtype(); }
  std::int64_t count() const { return buffer_.shape()[0].value(); }
  /// The extent of a later axis.
  int size(int axis) const { return static_cast<int>(buffer_.shape()[axis].value()); }
  std::int64_t item_bytes() const { return item_bytes_; }

  Address operator[](std::int64_t item) const;
  /// The address of each item, on the GPU, as some batched functions take them.
  Stack addresses() const;

  Tensor tensor() && { return std::move(buffer_).tensor(); }

 private:
  Device device_;
  GpuBuffer buffer_;
  std::int64_t item_bytes_;
};

/// The `info` of each item, which is 0 unless a function says otherwise.
Stack statuses(std::int64_t count, Device device);

/// It must last until the work that uses it has been waited for.
class Workspace {
 public:
  struct Sizes {
    std::size_t device = 0;
    std::size_t host = 0;
  };

  Workspace(Sizes sizes, Device device, bool zeroed = false);

  Address device() const { return {device_.data()}; }
  void* host() { return host_.data(); }

 private:
  GpuBuffer device_;
  std::vector<std::byte> host_;
};

/// Batched functions spread their items, and their right-hand sides, over axes of a grid that end
/// at 65535.
inline constexpr std::int64_t most_in_a_call = 32768;

/// How many of these items one call may take, if it is to count their bytes in an `int`.
std::int64_t most_items(const Stack& stack);

/// Calls `body(first, count)` on runs of at most `most` that cover `total` items.
template <class Body>
void in_runs(std::int64_t total, std::int64_t most, Body body) {
  for (std::int64_t first = 0; first < total; first += most) {
    body(first, static_cast<int>(std::min(most, total - first)));
  }
}

/// Whether a function that gives one block of threads to each matrix is to be preferred to a call
/// for each, which has the whole GPU. `side` is a matrix's longest.
inline bool suits_batch(std::int64_t count, std::int64_t side) {
  return count > 1 && side <= std::min<std::int64_t>(16 * count, 256);
}

}  // namespace tenfold::linalg::cuda
