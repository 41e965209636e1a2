#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <vector>

#include "runtime/src/cuda/queue.h"
#include "runtime/src/gpu/work.h"
#include "runtime/src/threads/mutex.h"

namespace tenfold::gpu {

/// Pinned memory of the host, and the end of the last copy that uses it. Only a copy from or to
/// pinned memory neither waits for the stream nor runs at the speed of paging.
struct Stage {
  Stage(CUcontext context, std::size_t bytes);

  Event copied;
  /// Never freed, as the GPU is never closed.
  std::byte* data = nullptr;
};

/// Copies to a GPU through a ring of stages, so that it waits only when the whole ring is queued.
class Uploads {
 public:
  explicit Uploads(Queue& queue) : queue_(queue) {}

  void upload(const std::byte* host, std::byte* destination, std::size_t bytes);

 private:
  void upload_chunk(const std::byte* host, std::byte* destination, std::size_t bytes);
  void move_to_next_stage();

  Queue& queue_;
  Mutex mutex_;
  std::deque<Stage> stages_;
  std::size_t current_ = 0;
  std::size_t used_bytes_ = 0;
};

/// Copies from a GPU, and brings back with them the errors that its kernels have found.
class Downloads {
 public:
  explicit Downloads(Queue& queue);

  std::byte* error_record() const { return error_record_; }
  /// Call it in the turn that queues a kernel which is given the record.
  void expect_errors(const Queue::Turn& /*turn*/) { may_have_failed_ = true; }

  /// Waits for all queued work, even if `bytes` is 0, and then throws the recorded error, if any.
  void download(const std::byte* source, std::byte* host, std::size_t bytes);

 private:
  class Lease;

  void download_large(const std::byte* source, std::byte* host, std::size_t bytes);

  Queue& queue_;
  std::byte* error_record_ = nullptr;
  /// The queue's lock guards it.
  bool may_have_failed_ = false;

  /// There are as many small stages as threads have waited at once.
  Mutex small_mutex_;
  std::vector<std::byte*> idle_small_stages_;

  Mutex large_mutex_;
  std::deque<Stage> large_stages_;
};

}  // namespace tenfold::gpu
