#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/gpu_buffer.h"

namespace tenfold {

GpuBuffer::GpuBuffer(DType dtype, const Shape& shape, Device device) {
  if (!device.is_cuda()) fail<DeviceError>("GpuBuffer: {} is not a GPU", device);
  const TensorType type{dtype, shape, device};
  check_size("GpuBuffer", type);
  array_ = allocate_tensor(type);
}

GpuBuffer::GpuBuffer(const Tensor& x) : GpuBuffer(x.dtype(), x.shape(), x.device()) {
  copy_array(x.device(), array_of(x, "GpuBuffer"), array_of(array_, "GpuBuffer"));
}

void* GpuBuffer::data() const { return array_of(array_, "GpuBuffer").data; }

}  // namespace tenfold
