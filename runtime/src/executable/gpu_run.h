#pragma once

#include <cstddef>
#include <span>

#include "runtime/src/gpu/backend.h"
#include "runtime/src/gpu/replays.h"
#include "runtime/src/gpu/tasks.h"

namespace tenfold {

/// One call of a program on a GPU. Its steps only add to a list of tasks, which is queued when the
/// host must look at a value, when foreign code is next, and at the end. So each straight run of
/// steps, through loops of known length too, can be one replay.
class GpuRun {
 public:
  /// `workspace` serves every work in turn. `answers` has a place for each while loop.
  GpuRun(gpu::Backend& backend, gpu::Replays& replays, std::byte* workspace, std::byte* answers);

  void add(const gpu::LoadedWork& work, std::span<std::byte* const> buffers) {
    list_.append(work, {buffers, workspace_, error_record_});
  }

  /// Queues what has been added.
  void submit();

  /// Queues a piece of a long loop, so that the GPU need not wait for the host to reach its end.
  void submit_if_long();

  /// Reads a bool, for which it waits.
  bool holds(const std::byte* predicate);

  Device device() const { return backend_.own_stream().device; }
  std::byte* answers() const { return answers_; }

 private:
  gpu::Backend& backend_;
  gpu::Replays& replays_;
  std::byte* workspace_;
  std::byte* answers_;
  std::byte* error_record_;
  gpu::TaskList list_;
  std::size_t piece_ = 0;
};

}  // namespace tenfold
