#include "runtime/src/core/array_copies.h"

#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/memory/storage.h"

namespace tenfold {
namespace {

void copy_densely(Device device, const ArrayRef& source, std::byte* destination) {
  copy_array(device, source,
             {destination, source.dtype, source.shape, dense_strides(source.shape)});
}

}  // namespace

void copy_array(Device device, const ArrayRef& source, const ArrayRef& destination) {
  const DefaultFloatMode mode;
  if (device.is_cpu()) {
    cpu_kernels::copy(source, destination);
  } else if (is_custom(device)) {
    custom::copy(device, source, destination);
  } else {
    gpu::copy(device, source, destination);
  }
}

void transfer_array(Device from, const ArrayRef& source, Device to, std::byte* destination) {
  if (from == to) return copy_densely(from, source, destination);
  const auto bytes = static_cast<std::size_t>(byte_count({source.dtype, source.shape}));
  if (is_custom(from) && to.is_cpu()) return custom::download(from, source, destination);
  if (is_custom(from) || (is_custom(to) && !from.is_cpu())) {
    const Storage staged = Storage::allocate(bytes);
    transfer_array(from, source, cpu(), staged.data());
    return transfer_array(cpu(),
                          {staged.data(), source.dtype, source.shape, dense_strides(source.shape)},
                          to, destination);
  }
  // Only a run of bytes crosses the bus at full speed, so strides are undone where the source is.
  Storage packed;
  const std::byte* first = source.data;
  if (!is_contiguous(source.shape, source.strides)) {
    packed = Storage::allocate(bytes, from);
    copy_densely(from, source, packed.data());
    first = packed.data();
  }
  if (to.is_cpu()) return gpu::download(from, first, destination, bytes);
  if (bytes == 0) return;
  if (is_custom(to)) return custom::upload(to, first, destination, bytes);
  if (from.is_cpu()) return gpu::upload(to, first, destination, bytes);
  gpu::copy_across(from, first, to, destination, bytes);
}

}  // namespace tenfold
