#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tenfold/device.h"
#include "tenfold/settings.h"

// GPUs, their streams and their memory. The driver is loaded at the first use of a GPU. Where there
// is none, a function that needs one throws DeviceError and says what is missing.

namespace tenfold {

/// The CPU, each GPU that can be used, and the devices of registered backends. A missing driver is
/// no error here.
std::vector<Device> devices();

struct DeviceInfo {
  std::string name;
  std::size_t memory_bytes = 0;
  /// The compute capability times ten, as in 90 for sm_90; 0 for the CPU.
  int architecture = 0;
  /// Streaming multiprocessors, or the threads that work on the CPU may use.
  int processors = 0;
};

DeviceInfo device_info(Device device);

/// Waits for all the work that Tenfold has queued on a GPU. An error that a kernel found since the
/// last wait, such as an index out of range, is thrown here. On the CPU it does nothing.
void synchronize(Device device);
/// The same for every GPU that has been used.
void synchronize();

/// A `cudaStream_t` or `CUstream` of a GPU's primary context, which is the one that the CUDA
/// runtime, PyTorch and JAX use. It owns nothing. As in CUDA, 0 and 1 are the legacy default
/// stream, and 2 is the calling thread's default stream.
struct Stream {
  Device device = {};
  std::uintptr_t handle = 0;

  bool operator==(const Stream& other) const = default;
};

/// Where this thread's work on a GPU is queued: the innermost scope's stream, or Tenfold's own.
Stream current_stream(Device device);

/// Queues this thread's work for one GPU on the caller's stream while it lives. Tenfold's work on a
/// GPU runs in the order of the calls, whatever streams they use, so any tensor may be used in any
/// scope. The stream may be destroyed once the scope has ended.
class StreamScope {
 public:
  explicit StreamScope(Stream stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

 private:
  Stream stream_;
  const StreamScope* outer_;

  friend struct StreamScopes;
};

// These order Tenfold's work with the caller's own, and neither blocks the calling thread.

/// What Tenfold queues from now on runs after all that is now queued on `stream`.
void run_after(Stream stream);
/// What is queued on `stream` from now on runs after all that Tenfold has queued on its GPU.
void run_before(Stream stream);

/// Freed memory of a GPU is kept in a pool, up to a limit. `bytes` counts what is kept and unused.
CacheStatistics buffer_cache_statistics(Device device);
void set_buffer_cache_limit(std::size_t bytes, Device device);
void clear_buffer_cache(Device device);

/// Whether float32 and complex64 contractions on a GPU may round their operands to TF32's ten bits,
/// which is several times as fast. It is off at the start, and holds for compiled functions too.
bool tf32_allowed();
void set_tf32_allowed(bool allowed);

}  // namespace tenfold
