#include <cstdint>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/cpu/kernels.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/custom/kernels.h"
#include "runtime/src/custom/registry.h"
#include "runtime/src/memory/queued_memory.h"
#include "runtime/src/memory/storage.h"

namespace tenfold::custom {
namespace {

class Loan {
 public:
  Loan(DriverRef driver, std::shared_ptr<const void> owner)
      : driver_(std::move(driver)), owner_(std::move(owner)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  ~Loan() {
    try {
      if (owner_ != queued_memory_owner()) driver_->backend->synchronize();
    } catch (...) {  // NOLINT(bugprone-empty-catch): a destructor has nobody to tell.
    }
  }

 private:
  DriverRef driver_;
  std::shared_ptr<const void> owner_;
};

}  // namespace

std::shared_ptr<const void> allocate(Device device, std::size_t bytes) {
  const DriverRef driver = driver_of(device);
  if (bytes == 0) return {driver, nullptr};
  void* const address = driver->backend->allocate(bytes);
  if (address == nullptr) {
    fail<MemoryError>("{}: the backend cannot allocate {} bytes", device, bytes);
  }
  std::shared_ptr<void> memory(
      address, [driver, bytes](void* freed) { driver->backend->free(freed, bytes); });
  if (reinterpret_cast<std::uintptr_t>(address) % Storage::alignment != 0) {
    fail<DeviceError>("{}: the backend allocated the address {}, which is not a multiple of {}",
                      device, address, Storage::alignment);
  }
  return memory;
}

std::shared_ptr<const void> hold(Device device, std::shared_ptr<const void> owner) {
  return std::make_shared<const Loan>(driver_of(device), std::move(owner));
}

void upload(Device device, const std::byte* host, std::byte* destination, std::size_t bytes) {
  if (bytes > 0) driver_of(device)->backend->upload(host, destination, bytes);
}

void download(Device device, const ArrayRef& source, std::byte* host) {
  const std::int64_t bytes = byte_count({source.dtype, source.shape});
  if (bytes == 0) return;
  const DriverRef driver = driver_of(device);
  if (is_contiguous(source.shape, source.strides)) {
    return driver->backend->download(source.data, host, bytes);
  }
  const auto item = static_cast<std::int64_t>(itemsize(source.dtype));
  std::int64_t before = 0;
  std::int64_t after = item;
  for (int axis = 0; axis < source.rank(); ++axis) {
    const std::int64_t reach = (source.extent(axis) - 1) * source.strides[axis] * item;
    (reach < 0 ? before : after) += reach < 0 ? -reach : reach;
  }
  const Strides dense = dense_strides(source.shape);
  // The gaps between the elements come along, unless the backend can leave them out.
  if (before + after > bytes) {
    const Storage packed = Storage::allocate(bytes, device);
    if (offer_copy(device, source, {packed.data(), source.dtype, source.shape, dense})) {
      return driver->backend->download(packed.data(), host, bytes);
    }
  }
  const Storage stretch = Storage::allocate(before + after);
  driver->backend->download(source.data - before, stretch.data(), before + after);
  const DefaultFloatMode mode;
  cpu_kernels::copy({stretch.data() + before, source.dtype, source.shape, source.strides},
                    {host, source.dtype, source.shape, dense});
}

}  // namespace tenfold::custom
