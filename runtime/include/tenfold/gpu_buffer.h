#pragma once

#include "tenfold/tensor.h"

namespace tenfold {

/// A contiguous array from a GPU's pool, which a `cuda` kernel's own work may overwrite. That work
/// belongs on the kernel's stream, in whose order the memory is freed. So unlike a tensor whose
/// `data` has been taken, a buffer is dropped with no wait.
class GpuBuffer {
 public:
  /// Its elements start uninitialised. A device that is no GPU is a DeviceError.
  GpuBuffer(DType dtype, const Shape& shape, Device device);
  /// A copy of a GPU's tensor.
  explicit GpuBuffer(const Tensor& x);
  GpuBuffer(GpuBuffer&&) = default;
  GpuBuffer& operator=(GpuBuffer&&) = default;

  DType dtype() const { return array_.dtype(); }
  const Shape& shape() const { return array_.shape(); }
  /// The GPU's address of the first element.
  void* data() const;

  /// Its value, with no copy, once all that writes it has been queued.
  Tensor tensor() && { return std::move(array_); }

 private:
  Tensor array_;
};

}  // namespace tenfold
