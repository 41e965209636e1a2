#include "runtime/src/threads/exit.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "runtime/src/threads/striped_count.h"

namespace tenfold {
namespace {

constinit StripedCount holders;
alignas(128) constinit std::atomic<bool> exiting = false;

struct ThreadState {
  std::atomic<int>* stripe = nullptr;
  int depth = 0;
  bool is_exiting = false;
};
constinit thread_local ThreadState own;

void begin_exit() {
  own.is_exiting = true;
  exiting.store(true);
  while (holders.total() > (own.depth > 0 ? 1 : 0)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

struct MainThreadWatch {
  ~MainThreadWatch() { begin_exit(); }
};

[[gnu::constructor]] void watch_for_exit() {
  // The main thread's thread-local objects are destroyed only by its `exit`, and before any static
  // object. No `atexit` handler can come before the statics that a running compile has just made.
  if (gettid() == getpid()) {
    thread_local const MainThreadWatch watch;
  }
  // Other threads may have been on their way in.
  pthread_atfork(nullptr, nullptr, [] {
    holders.reset();
    if (own.depth > 0) own.stripe->fetch_add(1);
  });
}

}  // namespace

ExitDelay::ExitDelay() {
  ThreadState& state = own;
  if (state.depth++ > 0) return;
  if (state.stripe == nullptr) state.stripe = &holders.next_stripe();
  state.stripe->fetch_add(1);
  if (exiting.load()) [[unlikely]] {
    is_granted_ = false;
    state.depth = 0;
    state.stripe->fetch_sub(1);
  }
}

ExitDelay::~ExitDelay() {
  if (!is_granted_) return;
  ThreadState& state = own;
  if (--state.depth == 0) state.stripe->fetch_sub(1, std::memory_order_release);
}

void precede_static_destructors() { std::atexit(begin_exit); }

bool exit_has_begun() { return exiting.load(); }

bool is_exiting_thread() { return own.is_exiting; }

}  // namespace tenfold
