#include <memory>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/executable/buffer_run.h"
#include "runtime/src/memory/storage.h"
#include "runtime/src/threads/thread_count.h"
#include "runtime/src/threads/thread_pool.h"
#include "tenfold/executable.h"
#include "tenfold/settings.h"
#include "tenfold/threads.h"

namespace tenfold {
namespace {

int threads_of(const WorkspaceOptions& options) {
  if (options.threads < 0 || options.threads > max_threads) {
    fail<ArgumentError>(
        "Workspace: threads is {}, but must be from 1 to {}, or 0 for num_threads()",
        options.threads, max_threads);
  }
  return options.threads == 0 ? num_threads() : options.threads;
}

std::unique_ptr<BufferRun> plan_run(const Executable& executable, const Sizes& sizes, int threads) {
  const LoadedExecutable& loaded = LoadedExecutable::of(executable);
  const SizeValues values = loaded.checked(sizes);
  return executable.device().is_cpu() ? cpu_buffer_run(loaded, values, threads)
                                      : gpu_buffer_run(loaded, values);
}

/// Finding the default count and starting the pool both allocate, so neither is left to a call.
void start_threads(int count) {
  num_threads();
  const ThreadScope all(count);
  parallel_for(count, 1, [](std::int64_t /*begin*/, std::int64_t /*end*/) {});
}

/// With room to align them.
std::size_t padded(std::size_t bytes) { return bytes == 0 ? 0 : bytes + Storage::alignment - 1; }

[[noreturn]] void refuse_empty(const char* op) {
  fail<ArgumentError>("{}: this workspace has been moved from; assign to it first", op);
}

}  // namespace

class Workspace::State {
 public:
  State(const Executable& given, const WorkspaceOptions& options)
      : executable(given), threads_(threads_of(options)), lent_(options.memory) {
    if (executable.device().is_cpu()) start_threads(threads_);
  }

  void resize(Sizes new_sizes) {
    std::unique_ptr<BufferRun> planned = plan_run(executable, new_sizes, threads_);
    const std::size_t needed = planned->bytes();
    if (is_lent()) {
      planned->place(aligned_part(needed), true);
    } else if (needed > capacity_) {
      Storage larger = Storage::allocate(needed);
      planned->place(larger.data(), false);
      own_ = std::move(larger);
      capacity_ = needed;
    } else {
      planned->place(own_.data(), false);
    }
    run = std::move(planned);
    sizes = std::move(new_sizes);
  }

  std::size_t bytes() const { return is_lent() ? lent_.size() : capacity_; }

  /// First, so that it outlives the run.
  const Executable executable;
  std::unique_ptr<BufferRun> run;
  Sizes sizes;

 private:
  bool is_lent() const { return lent_.data() != nullptr; }

  std::byte* aligned_part(std::size_t needed) const {
    // Asking for the padding at any address keeps a program from working only by luck.
    if (lent_.size() < padded(needed)) {
      fail<ArgumentError>(
          "Workspace: the memory has {} bytes, but these sizes need {}; ask bytes_needed() first",
          lent_.size(), padded(needed));
    }
    void* start = lent_.data();
    std::size_t room = lent_.size();
    return static_cast<std::byte*>(std::align(Storage::alignment, needed, start, room));
  }

  int threads_;
  std::span<std::byte> lent_;
  Storage own_;
  std::size_t capacity_ = 0;
};

Workspace::Workspace(const Executable& executable, const Sizes& sizes,
                     const WorkspaceOptions& options)
    : state_(std::make_unique<State>(executable, options)) {
  state_->resize(sizes);
}

Workspace::Workspace(Workspace&& other) noexcept = default;
Workspace& Workspace::operator=(Workspace&& other) noexcept = default;
Workspace::~Workspace() = default;

std::size_t Workspace::bytes_needed(const Executable& executable, const Sizes& sizes,
                                    const WorkspaceOptions& options) {
  return padded(plan_run(executable, sizes, threads_of(options))->bytes());
}

void Workspace::resize(const Sizes& sizes) {
  if (state_ == nullptr) refuse_empty("resize");
  if (sizes != state_->sizes) state_->resize(sizes);
}

const Sizes& Workspace::sizes() const {
  if (state_ == nullptr) refuse_empty("sizes");
  return state_->sizes;
}

std::size_t Workspace::bytes() const {
  if (state_ == nullptr) refuse_empty("bytes");
  return state_->bytes();
}

void Executable::run(BufferList<InputBuffer> inputs, BufferList<OutputBuffer> outputs,
                     Workspace& workspace) const {
  const Workspace::State* const state = workspace.state_.get();
  if (state == nullptr) [[unlikely]] {
    refuse_empty("run");
  }
  if (state->executable.loaded_ != loaded_) [[unlikely]] {
    fail<ArgumentError>("run: this workspace was made for another Executable; make one for this");
  }
  (*state->run)(inputs, outputs);
}

}  // namespace tenfold
