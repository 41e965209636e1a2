#include "runtime/src/threads/own_threads.h"

#include <pthread.h>

#include <csignal>
#include <exception>
#include <thread>
#include <utility>

#include "runtime/src/core/float_mode.h"

namespace tenfold {
namespace {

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

void run_thread(const std::function<void()>& work) {
  pthread_setname_np(pthread_self(), "tenfold");
  const DefaultFloatMode mode;
  try {
    work();
  } catch (...) {
    return;
  }
}

}  // namespace

bool start_thread(std::function<void()> work) noexcept {
  const BlockedSignals blocked;
  try {
    std::thread(run_thread, std::move(work)).detach();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace tenfold
