#pragma once

#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/src/cuda/driver.h"
#include "runtime/src/threads/mutex.h"
#include "tenfold/gpu.h"

namespace tenfold::gpu {

/// Makes a context current on this thread, and then puts back whatever was.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context);
  ~CurrentContext();
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  CUcontext context_;
  CUcontext previous_ = nullptr;
};

/// An event of a context. It may be destroyed before it has happened.
class Event {
 public:
  explicit Event(CUcontext context);
  ~Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  /// On a stream of its own context.
  void record(CUstream stream) const { TENFOLD_CUDA(cuEventRecord, event_, stream); }
  /// A stream of any context waits for what was last recorded, if anything was.
  void hold_back(CUstream stream) const { TENFOLD_CUDA(cuStreamWaitEvent, stream, event_, 0); }
  void wait() const { TENFOLD_CUDA(cuEventSynchronize, event_); }

 private:
  CUevent event_ = nullptr;
};

/// The one order of Tenfold's work on a GPU. Work is queued by one thread at a time, and a stream
/// first waits for the stream that was used before it. So memory that is freed on any stream is
/// free of all earlier work, and one workspace can serve every call of cuBLAS.
class Queue {
 public:
  Queue(Device device, CUcontext context);

  /// The sole use of the device, with its context current. Nothing that compiles, waits for the
  /// GPU's queue or runs a user's code belongs under it.
  class Lock {
   public:
    explicit Lock(Queue& queue) : current_(queue.context_), lock_(queue.mutex_) {}

   private:
    CurrentContext current_;
    std::scoped_lock<Mutex> lock_;
  };

  /// A Lock, under which what is put on `stream` runs after all earlier work and before all later.
  class Turn {
   public:
    explicit Turn(Queue& queue);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    CUstream stream() const { return stream_; }

   private:
    Queue& queue_;
    Lock lock_;
    CUstream stream_;
  };

  Device device() const { return device_; }
  CUcontext context() const { return context_; }
  Stream own_stream() const;

  void enter(Stream stream);
  void leave(Stream stream) noexcept;
  void run_after(Stream stream);
  void run_before(Stream stream);

  /// Calls `last_work(stream)` in a turn, and then waits for all that is queued, with no lock held.
  template <class LastWork>
  void finish(LastWork last_work) {
    const CurrentContext current(context_);
    const Event done(context_);
    std::vector<CUmodule> unused;
    {
      const Turn turn(*this);
      last_work(turn.stream());
      done.record(turn.stream());
      unused = std::exchange(retired_, {});
    }
    done.wait();
    if (!unused.empty()) unload(unused);
  }
  void finish() {
    finish([](CUstream) {});
  }

  /// The next `finish` unloads it, since queued work may still run its code.
  void retire(CUmodule module);
  std::size_t retired_count();

 private:
  /// Throws if it is being captured. An event would draw this queue's streams into that capture.
  void refuse_capture(Stream stream) const;
  /// Has `so_far_` stand for all the work that is queued.
  void mark();
  /// Lets go of `stream`, which this queue may not be able to name later.
  void part_with(CUstream stream) noexcept;
  void unload(const std::vector<CUmodule>& modules);

  Device device_;
  CUcontext context_;
  CUstream own_ = nullptr;
  Event so_far_;
  Event foreign_;

  Mutex mutex_;
  /// Where the latest work went, or null if `so_far_` stands for it.
  CUstream last_ = nullptr;
  std::vector<CUmodule> retired_;
};

/// While it lives this thread may free memory, and wait for an event, even if another library is
/// capturing a graph. In the default mode such a call fails, and breaks that capture too.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Runs what a destructor must, which has no one to tell. A failure of the GPU stays until the next
/// call reports it, and a driver that has shut down at exit has freed everything.
template <class Action>
void ignoring_failure(Action action) noexcept {
  try {
    // A garbage collector may run it at any time.
    const RelaxedCapture relaxed;
    action();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace tenfold::gpu
