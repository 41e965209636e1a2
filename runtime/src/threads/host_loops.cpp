#include "runtime/src/threads/host_loops.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/threads/exit.h"
#include "runtime/src/threads/job.h"
#include "runtime/src/threads/mutex.h"
#include "runtime/src/threads/thread_scopes.h"

namespace tenfold {
namespace {

/// A job as the host's tasks share it. It does not rely on how many of them run, or on which
/// threads: each takes the next worker's number, and then claims grains until none is left.
class SharedJob {
 public:
  explicit SharedJob(const Job& job) : job_(job) {}

  void run(const ParallelFor& parallel_for) {
    parallel_for(job_.workers, [this](int /*index*/) {
      const int worker = next_worker_.fetch_add(1, std::memory_order_relaxed);
      if (worker < job_.workers) work(worker);
    });
    if (next_worker_.load(std::memory_order_relaxed) == 0) work(0);
    failure_.rethrow();
  }

 private:
  void work(int worker) {
    const DefaultFloatMode mode;
    failure_.attempt([&] {
      Worker runner(job_, worker);
      std::int64_t begin = next_grain_.load(std::memory_order_relaxed);
      while (begin < job_.grains && !failure_.has_happened()) {
        // Claims are few, but the last ones are small.
        const std::int64_t end = begin + 1 + (job_.grains - begin - 1) / (2 * job_.workers);
        if (!next_grain_.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
        runner.run(begin, end);
        begin = next_grain_.load(std::memory_order_relaxed);
      }
    });
  }

  const Job& job_;
  std::atomic<int> next_worker_ = 0;
  std::atomic<std::int64_t> next_grain_ = 0;
  FirstFailure failure_;
};

/// A parallel-for of the whole process. It is never freed, since a thread may be just about to
/// count itself a user; but its function is, once it has been replaced and has no users.
struct Setting {
  ParallelFor parallel_for;
  std::uint32_t process = 0;
  std::atomic<int> users = 0;
  Setting* next_spare = nullptr;
};

constinit std::atomic<Setting*> current = nullptr;
constinit thread_local int own_uses = 0;

/// The Settings that have been replaced, for use again.
class Spares {
 public:
  Setting* take() {
    const std::scoped_lock lock(mutex_);
    // In a child, the count of users may include threads that were left behind.
    if (first_ == nullptr || first_->process != fork_generation()) return new Setting;
    return std::exchange(first_, first_->next_spare);
  }

  void add(Setting* setting) {
    const std::scoped_lock lock(mutex_);
    setting->next_spare = std::exchange(first_, setting);
  }

 private:
  Mutex mutex_;
  Setting* first_ = nullptr;
};

constinit Spares spares;

/// Keeps a Setting's function alive, provided that it `is_current` after this has begun.
class Use {
 public:
  explicit Use(Setting& setting) : setting_(setting) {
    ++own_uses;
    setting_.users.fetch_add(1);
  }
  ~Use() {
    setting_.users.fetch_sub(1);
    --own_uses;
  }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

  bool is_current() const { return current.load() == &setting_; }

 private:
  Setting& setting_;
};

}  // namespace

bool host_runs_loops() {
  return current.load(std::memory_order_relaxed) != nullptr ||
         ThreadScopes::with_parallel_for() != nullptr;
}

bool run_on_host(const Job& job) {
  if (ForkDelay::is_held()) return false;
  if (const ThreadScope* const scope = ThreadScopes::with_parallel_for()) {
    const ParallelFor* const parallel_for = ThreadScopes::parallel_for(*scope);
    if (parallel_for != nullptr) SharedJob(job).run(*parallel_for);
    return parallel_for != nullptr;
  }
  Setting* const setting = current.load();
  if (setting == nullptr) return false;
  const Use use(*setting);
  // A forked child has none of the host's threads, and the exit may have ended them.
  if (!use.is_current() || setting->process != fork_generation() || exit_has_begun()) return false;
  SharedJob(job).run(setting->parallel_for);
  return true;
}

void set_parallel_for(ParallelFor parallel_for) {
  if (own_uses > 0 || TaskScope::is_active()) {
    fail<ArgumentError>(
        "set_parallel_for: this thread is inside a parallel loop, which the call would wait for; "
        "make it after the loop, or use a ThreadScope");
  }
  Setting* setting = nullptr;
  if (parallel_for) {
    setting = spares.take();
    setting->parallel_for = std::move(parallel_for);
    setting->process = fork_generation();
  }
  Setting* const old = current.exchange(setting);
  // What a parent process gave may own threads, and its destructor would wait for them.
  if (old == nullptr || old->process != fork_generation()) return;
  while (old->users.load() != 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  old->parallel_for = nullptr;
  spares.add(old);
}

}  // namespace tenfold
