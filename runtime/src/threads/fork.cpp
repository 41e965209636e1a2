#include "runtime/src/threads/fork.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "runtime/src/threads/striped_count.h"

namespace tenfold {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds nap(200);
/// If no delay ends for this long, its holder may be waiting for a thread that the fork holds back,
/// say for the loader's lock.
constexpr std::chrono::seconds longest_stall(2);

/// The threads that hold a delay.
constinit StripedCount holders;
alignas(128) constinit std::atomic<int> waiting_forks = 0;
constinit std::atomic<std::uint32_t> generation = 0;
/// Held from when a fork finds no holders until it is done.
constinit std::mutex forking;

struct ThreadState {
  std::atomic<int>* stripe = nullptr;
  int depth = 0;
};
constinit thread_local ThreadState own;

std::atomic<int>& stripe_of(ThreadState& state) {
  if (state.stripe == nullptr) [[unlikely]] {
    state.stripe = &holders.next_stripe();
  }
  return *state.stripe;
}

/// Steps out of the holders until the forks are done, or have stalled.
[[gnu::noinline]] void give_way(std::atomic<int>& stripe) {
  stripe.fetch_sub(1);
  int seen = -1;
  for (Clock::time_point since; waiting_forks.load() != 0; std::this_thread::sleep_for(nap)) {
    if (const int now = holders.total(); now != seen) {
      seen = now;
      since = Clock::now();
    } else if (Clock::now() - since > longest_stall) {
      break;
    }
  }
  const std::scoped_lock lock(forking);
  stripe.fetch_add(1);
}

void before_fork() {
  // The raised depth lets the host's own fork handlers call the library.
  if (own.depth++ > 0) stripe_of(own).fetch_sub(1);
  waiting_forks.fetch_add(1);
  for (;; std::this_thread::sleep_for(nap)) {
    forking.lock();
    if (holders.total() == 0) return;
    forking.unlock();
  }
}

void after_fork() {
  if (--own.depth > 0) stripe_of(own).fetch_add(1);
  waiting_forks.fetch_sub(1);
  forking.unlock();
}

void after_fork_in_child() {
  holders.reset();
  waiting_forks.store(1);
  generation.fetch_add(1);
  after_fork();
}

/// At the first use it would be too late for a fork that had already begun.
[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

}  // namespace

void ForkDelay::begin() {
  ThreadState& state = own;
  if (state.depth++ > 0) return;
  std::atomic<int>& stripe = stripe_of(state);
  // Each side announces itself before it looks for the other, so at least one of them sees.
  stripe.fetch_add(1);
  if (waiting_forks.load() != 0) [[unlikely]] {
    give_way(stripe);
  }
}

void ForkDelay::end() {
  ThreadState& state = own;
  if (--state.depth == 0) state.stripe->fetch_sub(1, std::memory_order_release);
}

bool ForkDelay::is_held() { return own.depth > 0; }

std::uint32_t fork_generation() { return generation.load(std::memory_order_relaxed); }

}  // namespace tenfold
