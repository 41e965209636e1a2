#include "runtime/src/threads/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "runtime/src/threads/host_loops.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/job.h"
#include "runtime/src/threads/mailbox.h"
#include "runtime/src/threads/own_threads.h"
#include "runtime/src/threads/thread_count.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

/// The grains [begin, end) of a job.
struct alignas(8) Grains {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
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

/// Only the thread that has set `pool_is_busy` calls it. It is never destroyed and its threads are
/// detached, so it serves the destructors of static objects and never holds up the exit.
class Pool {
 public:
  Pool() { seats_[0] = std::make_unique<Seat>(); }

  void run(Job job) {
    if (job.workers > seat_count_) add_workers(job.workers);
    job.workers = std::min(job.workers, seat_count_);
    const auto cut = [&](int i) {
      return static_cast<std::uint32_t>(job.grains * i / job.workers);
    };
    for (int i = 0; i < job.workers; ++i) {
      seats_[i]->job = job;
      seats_[i]->share.store({cut(i), cut(i + 1)}, std::memory_order_relaxed);
    }
    for (int i = 1; i < job.workers; ++i) seats_[i]->mailbox.offer();
    work(0);
    for (int i = 1; i < job.workers; ++i) {
      while (!seats_[i]->mailbox.withdraw_or_wait()) failure_.attempt(check_interrupt);
    }
    failure_.rethrow();
  }

 private:
  void add_workers(int wanted) {
    if (wanted == refused_count_) return;
    for (; seat_count_ < wanted; ++seat_count_) {
      seats_[seat_count_] = std::make_unique<Seat>();
      if (!start_thread([this, worker = seat_count_] { serve(worker); })) {
        // Fewer threads give the same results. Asking again at every loop would only slow it down.
        refused_count_ = wanted;
        return;
      }
    }
  }

  [[noreturn]] void serve(int worker) {
    Mailbox& mailbox = seats_[worker]->mailbox;
    for (;;) {
      mailbox.accept();
      work(worker);
      mailbox.finish();
    }
  }

  void work(int worker) {
    const Job job = seats_[worker]->job;
    failure_.attempt([&] {
      Worker runner(job, worker);
      for (int step = 0; step < job.workers; ++step) {
        Seat& seat = *seats_[(worker + step) % job.workers];
        while (!failure_.has_happened()) {
          const Grains grains = seat.claim(step == 0);
          if (grains.begin == grains.end) break;
          runner.run(grains.begin, grains.end);
        }
      }
    });
  }

  int seat_count_ = 1;
  int refused_count_ = 0;
  FirstFailure failure_;
  std::array<std::unique_ptr<Seat>, max_threads> seats_;
};

alignas(128) constinit std::atomic<bool> pool_is_busy = false;
constinit Pool* pool = nullptr;

/// The child of a `fork` has none of the workers.
[[gnu::constructor]] void forget_pool_at_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    pool = nullptr;
    pool_is_busy.store(false);
  });
}

/// The right to use the pool, if no one else has it.
class PoolLease {
 public:
  PoolLease()
      : held_(!pool_is_busy.load(std::memory_order_relaxed) &&
              !pool_is_busy.exchange(true, std::memory_order_acquire)) {}
  ~PoolLease() {
    if (held_) pool_is_busy.store(false, std::memory_order_release);
  }
  PoolLease(const PoolLease&) = delete;
  PoolLease& operator=(const PoolLease&) = delete;

  bool held() const { return held_; }

 private:
  bool held_;
};

bool run_on_pool(const Job& job) {
  const PoolLease lease;
  if (!lease.held()) return false;
  if (pool == nullptr) pool = new Pool;
  pool->run(job);
  return true;
}

}  // namespace

void parallel_for(std::int64_t count, std::int64_t grain, RangeFunction function, void* context,
                  int worker_limit) {
  if (count <= 0) return;
  // Grains are numbered in 32 bits, so that a share can be claimed with one atomic operation.
  grain = std::max(grain, (count >> 31) + 1);
  const std::int64_t grains = (count - 1) / grain + 1;
  const auto workers = std::min<std::int64_t>({grains, worker_limit, num_threads()});
  const Job job{count, grain, grains, function, context, static_cast<int>(workers)};
  if (workers > 1 && !TaskScope::is_active() &&
      (host_runs_loops() ? run_on_host(job) : run_on_pool(job))) {
    return;
  }
  Worker(job, 0).run(0, grains);
}

}  // namespace tenfold
