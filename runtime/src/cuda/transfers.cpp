#include "runtime/src/cuda/transfers.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/index_errors.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::gpu {
namespace {

/// Long enough to hide the start of a copy, and short enough to stay in the host's cache.
constexpr std::size_t chunk_bytes = std::size_t{4} << 20;
constexpr std::size_t upload_stages = 4;
constexpr std::size_t download_stages = 2;
/// A download of up to this much takes one wait, and no lock but its turn.
constexpr std::size_t small_bytes = std::size_t{256} << 10;

std::byte* allocate_pinned(CUcontext context, std::size_t bytes) {
  const CurrentContext current(context);
  void* memory = nullptr;
  TENFOLD_CUDA(cuMemHostAlloc, &memory, bytes, 0);
  return static_cast<std::byte*>(memory);
}

/// One core copies more slowly than the bus does.
void copy_on_host(const std::byte* source, std::byte* destination, std::size_t bytes) {
  parallel_for(static_cast<std::int64_t>(bytes), 256 << 10,
               [=](std::int64_t begin, std::int64_t end) {
                 std::memcpy(destination + begin, source + begin, end - begin);
               });
}

[[noreturn]] void throw_recorded(const ErrorRecord& record) {
  const std::string_view op(record.op.begin(), std::ranges::find(record.op, '\0'));
  if (record.index < -record.extent || record.index >= record.extent) {
    refuse_index(op, record.index, record.axis, record.extent);
  }
  fail<IndexError>("{}: index {} of axis {} means {}, which {} cannot hold; use int64 indices", op,
                   record.index, record.axis, record.index + record.extent, int32);
}

}  // namespace

Stage::Stage(CUcontext context, std::size_t bytes)
    : copied(context), data(allocate_pinned(context, bytes)) {}

void Uploads::upload(const std::byte* host, std::byte* destination, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += chunk_bytes) {
    upload_chunk(host + done, destination + done, std::min(chunk_bytes, bytes - done));
  }
}

void Uploads::upload_chunk(const std::byte* host, std::byte* destination, std::size_t bytes) {
  const CurrentContext current(queue_.context());
  const std::scoped_lock lock(mutex_);
  if (stages_.empty()) stages_.emplace_back(queue_.context(), chunk_bytes);
  if (used_bytes_ + bytes > chunk_bytes) move_to_next_stage();
  const Stage& stage = stages_[current_];
  std::byte* const staged = stage.data + used_bytes_;
  copy_on_host(host, staged, bytes);
  used_bytes_ += (bytes + 63) / 64 * 64;
  const Queue::Turn turn(queue_);
  TENFOLD_CUDA(cuMemcpyHtoDAsync, on_device(destination), staged, bytes, turn.stream());
}

void Uploads::move_to_next_stage() {
  {
    const Queue::Turn turn(queue_);
    stages_[current_].copied.record(turn.stream());
  }
  const std::size_t next = (current_ + 1) % upload_stages;
  if (next == stages_.size()) stages_.emplace_back(queue_.context(), chunk_bytes);
  stages_[next].copied.wait();
  current_ = next;
  used_bytes_ = 0;
}

/// One thread's use of a small stage, which holds the bytes and then an ErrorRecord.
class Downloads::Lease {
 public:
  explicit Lease(Downloads& owner) : owner_(owner) {
    const std::scoped_lock lock(owner.small_mutex_);
    std::vector<std::byte*>& idle = owner.idle_small_stages_;
    if (idle.empty()) {
      idle.push_back(allocate_pinned(owner.queue_.context(), small_bytes + sizeof(ErrorRecord)));
    }
    data_ = idle.back();
    idle.pop_back();
  }
  ~Lease() {
    const std::scoped_lock lock(owner_.small_mutex_);
    owner_.idle_small_stages_.push_back(data_);
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  std::byte* data() const { return data_; }
  std::byte* record() const { return data_ + small_bytes; }

 private:
  Downloads& owner_;
  std::byte* data_;
};

Downloads::Downloads(Queue& queue) : queue_(queue) {
  const Queue::Turn turn(queue);
  CUdeviceptr record = 0;
  TENFOLD_CUDA(cuMemAlloc, &record, sizeof(ErrorRecord));
  TENFOLD_CUDA(cuMemsetD8Async, record, 0, sizeof(ErrorRecord), turn.stream());
  error_record_ = reinterpret_cast<std::byte*>(record);
}

void Downloads::download(const std::byte* source, std::byte* host, std::size_t bytes) {
  if (bytes > small_bytes) download_large(source, host, std::exchange(bytes, 0));
  const Lease stage(*this);
  bool reads_record = false;
  queue_.finish([&](CUstream stream) {
    if (bytes > 0) TENFOLD_CUDA(cuMemcpyDtoHAsync, stage.data(), on_device(source), bytes, stream);
    reads_record = std::exchange(may_have_failed_, false);
    if (!reads_record) return;
    const CUdeviceptr record = on_device(error_record_);
    TENFOLD_CUDA(cuMemcpyDtoHAsync, stage.record(), record, sizeof(ErrorRecord), stream);
    // Cleared in the same turn, so that no error of another thread's later work is lost.
    TENFOLD_CUDA(cuMemsetD8Async, record, 0, sizeof(ErrorRecord), stream);
  });
  if (reads_record) {
    ErrorRecord record;
    std::memcpy(&record, stage.record(), sizeof(record));
    if (record.failed != 0) throw_recorded(record);
  }
  if (bytes > 0) std::memcpy(host, stage.data(), bytes);
}

void Downloads::download_large(const std::byte* source, std::byte* host, std::size_t bytes) {
  const CurrentContext current(queue_.context());
  const std::scoped_lock lock(large_mutex_);
  while (large_stages_.size() < download_stages) {
    large_stages_.emplace_back(queue_.context(), chunk_bytes);
  }
  const auto stage_at = [&](std::size_t offset) -> const Stage& {
    return large_stages_[offset / chunk_bytes % download_stages];
  };
  const auto request = [&](std::size_t offset) {
    const Queue::Turn turn(queue_);
    TENFOLD_CUDA(cuMemcpyDtoHAsync, stage_at(offset).data, on_device(source + offset),
                 std::min(chunk_bytes, bytes - offset), turn.stream());
    stage_at(offset).copied.record(turn.stream());
  };
  request(0);
  for (std::size_t offset = 0; offset < bytes; offset += chunk_bytes) {
    if (offset + chunk_bytes < bytes) request(offset + chunk_bytes);
    stage_at(offset).copied.wait();
    copy_on_host(stage_at(offset).data, host + offset, std::min(chunk_bytes, bytes - offset));
  }
}

}  // namespace tenfold::gpu
