#include "runtime/src/threads/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <exception>
#include <memory>
#include <thread>
#include <utility>

#include "runtime/src/core/float_mode.h"
#include "runtime/src/threads/mailbox.h"
#include "runtime/src/threads/thread_count.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

/// The grains [begin, end) of a job.
struct alignas(8) Grains {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct Job {
  std::int64_t count = 0;
  std::int64_t grain = 1;
  RangeFunction function = nullptr;
  void* context = nullptr;
  int workers = 1;
};

/// One thread's place in the pool, on a cache line that holds all that it needs to start.
struct alignas(128) Seat {
  Mailbox mailbox;
  std::atomic<Grains> share;
  Job job;

  /// Takes a quarter of what is left, so that claims are few but the last ones are small. The owner
  /// takes from the front and others from the back, which keeps the owner's data in its cache.
  Grains claim(bool is_owner) {
    Grains left = share.load(std::memory_order_relaxed);
    while (left.begin != left.end) {
      const std::uint32_t size = (left.end - left.begin + 3) / 4;
      const std::uint32_t cut = is_owner ? left.begin + size : left.end - size;
      const Grains front = {left.begin, cut};
      const Grains back = {cut, left.end};
      if (share.compare_exchange_weak(left, is_owner ? back : front, std::memory_order_relaxed)) {
        return is_owner ? front : back;
      }
    }
    return {};
  }
};

/// Signals are the host's business, so threads started in this scope receive none of them.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, own);
    pthread_sigmask(SIG_BLOCK, &blocked, &saved_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

 private:
  sigset_t saved_ = {};
};

/// Only the thread that has set `pool_is_busy` calls it. It is never destroyed and its threads are
/// detached, so it serves the destructors of static objects and never holds up the exit.
class Pool {
 public:
  Pool() { seats_[0] = std::make_unique<Seat>(); }

  void run(Job job, std::int64_t grains) {
    if (job.workers > seat_count_) add_workers(job.workers);
    job.workers = std::min(job.workers, seat_count_);
    const auto cut = [&](int i) { return static_cast<std::uint32_t>(grains * i / job.workers); };
    for (int i = 0; i < job.workers; ++i) {
      seats_[i]->job = job;
      seats_[i]->share.store({cut(i), cut(i + 1)}, std::memory_order_relaxed);
    }
    for (int i = 1; i < job.workers; ++i) seats_[i]->mailbox.offer();
    work(0);
    for (int i = 1; i < job.workers; ++i) seats_[i]->mailbox.withdraw_or_wait();
    if (failed_.load(std::memory_order_relaxed)) {
      failed_.store(false, std::memory_order_relaxed);
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

 private:
  void add_workers(int wanted) {
    if (wanted == refused_count_) return;
    const BlockedSignals blocked;
    try {
      for (; seat_count_ < wanted; ++seat_count_) {
        seats_[seat_count_] = std::make_unique<Seat>();
        std::thread(&Pool::serve, this, seat_count_).detach();
      }
    } catch (const std::exception&) {
      // Fewer threads give the same results. Asking again at every loop would only slow it down.
      refused_count_ = wanted;
    }
  }

  [[noreturn]] void serve(int worker) {
    pthread_setname_np(pthread_self(), "tenfold");
    const DefaultFloatMode mode;
    Mailbox& mailbox = seats_[worker]->mailbox;
    for (;;) {
      mailbox.accept();
      work(worker);
      mailbox.finish();
    }
  }

  void work(int worker) {
    const Job job = seats_[worker]->job;
    try {
      for (int step = 0; step < job.workers; ++step) {
        Seat& seat = *seats_[(worker + step) % job.workers];
        while (!failed_.load(std::memory_order_relaxed)) {
          const Grains grains = seat.claim(step == 0);
          if (grains.begin == grains.end) break;
          const std::int64_t last = (grains.end - 1) * job.grain;
          job.function(job.context, grains.begin * job.grain,
                       last + std::min(job.grain, job.count - last), worker);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  int seat_count_ = 1;
  int refused_count_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::array<std::unique_ptr<Seat>, max_threads> seats_;
};

alignas(128) constinit std::atomic<bool> pool_is_busy = false;
constinit Pool* pool = nullptr;

/// The child of a `fork` has none of the workers.
void forget_pool() {
  pool = nullptr;
  pool_is_busy.store(false);
}

/// The right to use the pool, if no one else has it.
class PoolLease {
 public:
  PoolLease() {
    // Registered before the pool is first taken, so that no child inherits it busy.
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, forget_pool); });
    held_ = !pool_is_busy.load(std::memory_order_relaxed) &&
            !pool_is_busy.exchange(true, std::memory_order_acquire);
  }
  ~PoolLease() {
    if (held_) pool_is_busy.store(false, std::memory_order_release);
  }
  PoolLease(const PoolLease&) = delete;
  PoolLease& operator=(const PoolLease&) = delete;

  bool held() const { return held_; }

 private:
  bool held_ = false;
};

}  // namespace

void parallel_for(std::int64_t count, std::int64_t grain, RangeFunction function, void* context,
                  int worker_limit) {
  if (count <= 0) return;
  // Grains are numbered in 32 bits, so that a share can be claimed with one atomic operation.
  grain = std::max(grain, (count >> 31) + 1);
  const std::int64_t grains = (count - 1) / grain + 1;
  const auto workers = std::min<std::int64_t>({grains, worker_limit, num_threads()});
  if (workers > 1) {
    if (const PoolLease lease; lease.held()) {
      if (pool == nullptr) pool = new Pool;
      pool->run({count, grain, function, context, static_cast<int>(workers)}, grains);
      return;
    }
  }
  function(context, 0, count, 0);
}

}  // namespace tenfold
