#include "runtime/src/gpu/backend.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <type_traits>
#include <utility>
#include <variant>

#include "runtime/src/core/fail.h"
#include "runtime/src/cuda/graph.h"
#include "runtime/src/cuda/kernel.h"
#include "runtime/src/cuda/pool.h"

namespace tenfold::gpu {
namespace {

int attribute_of(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  TENFOLD_CUDA(cuDeviceGetAttribute, &value, which, device);
  return value;
}

DeviceInfo info_of(CUdevice device) {
  std::array<char, 256> name{};
  TENFOLD_CUDA(cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, device);
  DeviceInfo info{name.data()};
  TENFOLD_CUDA(cuDeviceTotalMem, &info.memory_bytes, device);
  info.architecture = 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  info.processors = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  return info;
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(Device device, DeviceInfo info, CUcontext context)
      : info_(std::move(info)),
        queue_(device, context),
        pool_(queue_, info_.memory_bytes),
        uploads_(queue_),
        downloads_(queue_) {
    const CurrentContext current(context);
    TENFOLD_CUDA(cuStreamCreate, &capture_stream_, CU_STREAM_NON_BLOCKING);
  }

  const DeviceInfo& info() const override { return info_; }

  Stream own_stream() const override { return queue_.own_stream(); }
  void enter_stream(Stream stream) override { queue_.enter(stream); }
  void leave_stream(Stream stream) noexcept override { queue_.leave(stream); }
  void run_after(Stream stream) override { queue_.run_after(stream); }
  void run_before(Stream stream) override { queue_.run_before(stream); }

  void run_foreign(const ForeignWork& work) override {
    const CurrentContext current(queue_.context());
    const Stream stream = current_stream(queue_.device());
    // A turn before puts the stream behind all earlier work, and one after makes it the latest.
    const auto take_turn = [&] { const Queue::Turn turn(queue_); };
    take_turn();
    try {
      work(stream);
    } catch (...) {
      // Its buffers are about to be freed, and it may have queued some of its kernels.
      ignoring_failure(take_turn);
      throw;
    }
    take_turn();
  }

  void synchronize() override { download(nullptr, nullptr, 0); }
  void finish_quietly() noexcept override {
    ignoring_failure([&] { queue_.finish(); });
  }

  std::byte* allocate(std::size_t bytes) override { return pool_.allocate(bytes); }
  void release(std::byte* data, bool exported) noexcept override {
    ignoring_failure([&] { pool_.release(data, exported); });
  }
  CacheStatistics pool_statistics() override { return pool_.statistics(); }
  void set_pool_limit(std::size_t bytes) override { pool_.set_limit(bytes); }
  void clear_pool() override { pool_.clear(); }

  void check_address(const void* data) override {
    const CurrentContext current(queue_.context());
    unsigned int type = 0;
    const CUresult known =
        driver().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, on_device(data));
    if (known != CUDA_ERROR_INVALID_VALUE) check(known, "cuPointerGetAttribute");
    if (known != CUDA_SUCCESS || type != CU_MEMORYTYPE_DEVICE) {
      fail<DeviceError>("address {} is said to be on {}, but is not in the memory of any GPU", data,
                        queue_.device());
    }
    int index = 0;
    TENFOLD_CUDA(cuPointerGetAttribute, &index, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                 on_device(data));
    if (index != queue_.device().index) {
      fail<DeviceError>("address {} is said to be on {}, but is in the memory of cuda:{}", data,
                        queue_.device(), index);
    }
  }

  void upload(const std::byte* host, std::byte* destination, std::size_t bytes) override {
    uploads_.upload(host, destination, bytes);
  }

  void download(const std::byte* source, std::byte* host, std::size_t bytes) override {
    downloads_.download(source, host, bytes);
    pool_.keep_to_limit();
  }

  /// The copy takes a place in the order of both GPUs, and never holds both their locks.
  void copy_from(Backend& other, const std::byte* source, std::byte* destination,
                 std::size_t bytes) override {
    Queue& sender = static_cast<CudaBackend&>(other).queue_;
    const CurrentContext current(queue_.context());
    const Event ready(sender.context());
    const Event copied(queue_.context());
    ready.record(Queue::Turn(sender).stream());
    {
      const Queue::Turn turn(queue_);
      ready.hold_back(turn.stream());
      TENFOLD_CUDA(cuMemcpyPeerAsync, on_device(destination), queue_.context(), on_device(source),
                   sender.context(), bytes, turn.stream());
      copied.record(turn.stream());
    }
    copied.hold_back(Queue::Turn(sender).stream());
  }

  FunctionRef load_function(std::string_view image, const std::string& entry) override {
    return making_room([&] { return std::make_shared<LoadedFunction>(queue_, image, entry); });
  }

  std::byte* error_record() const override { return downloads_.error_record(); }

  void submit(const TaskList& list) override {
    if (!has_products_.load(std::memory_order_acquire)) start_products_for(list);
    const Queue::Turn turn(queue_);
    if (list.may_fail) downloads_.expect_errors(turn);
    for (const Task& task : list.tasks) {
      const std::span<std::byte* const> addresses = list.addresses_of(task);
      if (std::holds_alternative<Launch>(*task.command)) {
        KernelArguments(list, task).launch(turn.stream());
      } else if (const auto* copy = std::get_if<ByteCopy>(task.command)) {
        TENFOLD_CUDA(cuMemcpyDtoDAsync, on_device(addresses[1]), on_device(addresses[0]),
                     static_cast<std::size_t>(copy->bytes), turn.stream());
      } else {
        products_.multiply(std::get<Gemm>(*task.command), addresses, list.allows_tf32,
                           turn.stream(), list.scales);
      }
    }
  }

  std::unique_ptr<Replay> make_replay(const TaskList& list) override {
    if (!has_products_.load(std::memory_order_acquire)) start_products_for(list);
    return make_graph({queue_, products_, downloads_, capture_stream_}, list);
  }

 private:
  /// For what takes memory from outside the pool, which may be keeping all that there is.
  template <class Action>
  std::invoke_result_t<Action> making_room(Action action) {
    try {
      return action();
    } catch (const MemoryError&) {
      pool_.clear();
    }
    return action();
  }

  void start_products_for(const TaskList& list) {
    const auto is_product = [](const Task& task) {
      return std::holds_alternative<Gemm>(*task.command);
    };
    if (std::ranges::none_of(list.tasks, is_product)) return;
    making_room([&] {
      const Queue::Lock lock(queue_);
      products_.start();
    });
    has_products_.store(true, std::memory_order_release);
  }

  DeviceInfo info_;
  Queue queue_;
  Pool pool_;
  Uploads uploads_;
  Downloads downloads_;
  Products products_;
  std::atomic<bool> has_products_ = false;
  CUstream capture_stream_ = nullptr;
};

}  // namespace

int count_cuda_devices() {
  int count = 0;
  TENFOLD_CUDA(cuDeviceGetCount, &count);
  if (count == 0) no_device();
  return count;
}

std::unique_ptr<Backend> open_cuda_device(Device device) {
  CUdevice handle = 0;
  TENFOLD_CUDA(cuDeviceGet, &handle, device.index);
  DeviceInfo info = info_of(handle);
  if (attribute_of(handle, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) == 0) {
    fail<DeviceError>(
        "{}: the driver has no memory pools for this GPU ({}), and Tenfold needs them", device,
        info.name);
  }
  CUcontext context = nullptr;
  TENFOLD_CUDA(cuDevicePrimaryCtxRetain, &context, handle);
  return std::make_unique<CudaBackend>(device, std::move(info), context);
}

}  // namespace tenfold::gpu
