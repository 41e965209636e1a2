#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "runtime/src/core/fail.h"
#include "runtime/src/custom/custom.h"
#include "runtime/src/gpu/backend.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold {
namespace gpu {
namespace {

constexpr int most_gpus = 256;

// Never destroyed, since tensors may be freed while the process exits.
std::array<std::atomic<Backend*>, most_gpus> backends = {};
Mutex opening;
/// Guarded by `opening`.
std::optional<std::size_t> pool_limit;
std::atomic<bool> forked = false;

int count_gpus() {
  if (forked) {
    fail<DeviceError>(
        "cuda: this process was forked from one that had started CUDA, so it cannot use a GPU; "
        "start it afresh, as multiprocessing's \"spawn\" does");
  }
#if TENFOLD_HAS_CUDA
  static const int count = [] {
    const int found = std::min(count_cuda_devices(), most_gpus);
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
    return found;
  }();
  return count;
#else
  fail<DeviceError>(
      "cuda: Tenfold was built without GPU support; build it with TENFOLD_WITH_CUDA=ON where the "
      "CUDA toolkit, of version 12 or later, is installed");
#endif
}

[[gnu::noinline]] Backend& open(Device device) {
  if (!device.is_cuda()) {
    fail<DeviceError>("this needs a GPU, such as cuda:0, but was given {}{}",
                      device.is_cpu() ? "the " : "", device);
  }
  if (const int count = count_gpus(); device.index >= count) {
    fail<DeviceError>("{}: there is no such GPU; the driver shows {}, numbered from 0", device,
                      count);
  }
  const std::scoped_lock lock(opening);
  std::atomic<Backend*>& slot = backends[device.index];
#if TENFOLD_HAS_CUDA
  if (slot == nullptr) {
    slot = open_cuda_device(device).release();
    if (pool_limit) slot.load()->set_pool_limit(*pool_limit);
  }
#endif
  return *slot;
}

}  // namespace

Backend* opened_backend(Device device) noexcept {
  if (!device.is_cuda() || forked.load(std::memory_order_relaxed)) return nullptr;
  return backends[device.index].load(std::memory_order_acquire);
}

std::vector<Backend*> opened_backends() {
  std::vector<Backend*> found;
  for (int index = 0; index < most_gpus; ++index) {
    if (Backend* const opened = opened_backend(cuda(index))) found.push_back(opened);
  }
  return found;
}

void set_every_pool_limit(std::size_t bytes) {
  if (forked) return;
  const std::scoped_lock lock(opening);
  pool_limit = bytes;
  for (Backend* const opened : opened_backends()) opened->set_pool_limit(bytes);
}

Backend& backend(Device device) {
  Backend* const opened = opened_backend(device);
  return opened != nullptr ? *opened : open(device);
}

Target target_of(Device device) {
  const DeviceInfo& info = backend(device).info();
  return {info.architecture, info.processors};
}

void finish_quietly(Device device) noexcept {
  if (Backend* const opened = opened_backend(device)) opened->finish_quietly();
}

}  // namespace gpu

std::vector<Device> devices() {
  int gpus = 0;
  try {
    gpus = gpu::count_gpus();
  } catch (const DeviceError&) {
    gpus = 0;
  }
  std::vector<Device> found = {cpu()};
  for (int index = 0; index < gpus; ++index) found.push_back(cuda(index));
  for (const Device device : custom::registered_devices()) found.push_back(device);
  return found;
}

DeviceInfo device_info(Device device) {
  if (is_custom(device)) return custom::info_of(device);
  if (device.is_cuda()) return gpu::backend(device).info();
  const auto pages = static_cast<std::size_t>(std::max(sysconf(_SC_PHYS_PAGES), 0L));
  return {"cpu", pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE)), 0, num_threads()};
}

void synchronize(Device device) {
  if (is_custom(device)) custom::synchronize(device);
  if (device.is_cuda()) gpu::backend(device).synchronize();
}

void synchronize() {
  // An error of one GPU must not leave work running on the next.
  for (int index = 1; index < gpu::most_gpus; ++index) gpu::finish_quietly(cuda(index));
  for (int index = 0; index < gpu::most_gpus; ++index) {
    if (gpu::Backend* const opened = gpu::opened_backend(cuda(index))) opened->synchronize();
  }
  custom::synchronize_all();
}

}  // namespace tenfold
