#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "runtime/src/gpu/compiler.h"
#include "runtime/src/gpu/gpu.h"
#include "runtime/src/gpu/tasks.h"
#include "tenfold/gpu.h"

// What runtime/src/cuda does for the rest of the runtime, which sees none of CUDA's types.

namespace tenfold::gpu {

/// The back end derives from it. The code stays loaded until queued work has finished with it.
class Function {
 public:
  Function() = default;
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  virtual ~Function() = default;
};

/// A list of tasks that is queued with one call to the driver. One thread at a time may use it, and
/// only while the commands and functions of its tasks live.
class Replay {
 public:
  Replay() = default;
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  virtual ~Replay() = default;

  /// Gives some tasks the addresses that they have in `list`, which has the same commands. What is
  /// already queued is not affected. If it throws, the replay is of no more use.
  virtual void patch(const TaskList& list, std::span<const std::size_t> tasks) = 0;
  virtual void submit() = 0;
};

/// One GPU, which any thread may use. Its functions have the contracts of their namesakes in
/// tenfold/gpu.h and gpu.h, and are given no empty range of bytes.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;

  virtual Stream own_stream() const = 0;
  /// Throws unless work can be queued on `stream`.
  virtual void enter_stream(Stream stream) = 0;
  /// After this the stream is not touched, unless another scope names it.
  virtual void leave_stream(Stream stream) noexcept = 0;
  virtual void run_after(Stream stream) = 0;
  virtual void run_before(Stream stream) = 0;
  virtual void run_foreign(const ForeignWork& work) = 0;
  virtual void synchronize() = 0;
  virtual void finish_quietly() noexcept = 0;

  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void release(std::byte* data, bool exported) noexcept = 0;
  virtual CacheStatistics pool_statistics() = 0;
  virtual void set_pool_limit(std::size_t bytes) = 0;
  virtual void clear_pool() = 0;
  virtual void check_address(const void* data) = 0;

  virtual void upload(const std::byte* host, std::byte* destination, std::size_t bytes) = 0;
  virtual void download(const std::byte* source, std::byte* host, std::size_t bytes) = 0;
  virtual void copy_from(Backend& other, const std::byte* source, std::byte* destination,
                         std::size_t bytes) = 0;

  virtual FunctionRef load_function(std::string_view image, const std::string& entry) = 0;
  /// The address of the device's ErrorRecord.
  virtual std::byte* error_record() const = 0;
  virtual void submit(const TaskList& list) = 0;
  /// It queues nothing. The list has no ByteCopy.
  virtual std::unique_ptr<Replay> make_replay(const TaskList& list) = 0;
};

/// Opens the GPU at first use, and never closes it. Throws DeviceError, saying what is missing.
Backend& backend(Device device);
/// Null unless the GPU has been opened by this very process, and not by one that it was forked
/// from.
Backend* opened_backend(Device device) noexcept;
std::vector<Backend*> opened_backends();

/// Limits the pool of each GPU, whether it is open or is opened later.
void set_every_pool_limit(std::size_t bytes);

/// The stream of this thread's innermost scope for `device`, or null.
const Stream* scoped_stream(Device device);

// These two exist only in a build with CUDA.

/// Starts the driver. Throws DeviceError if that fails or there is no GPU.
int count_cuda_devices();
std::unique_ptr<Backend> open_cuda_device(Device device);

}  // namespace tenfold::gpu
