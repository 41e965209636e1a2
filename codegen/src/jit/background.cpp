#include "codegen/src/jit/background.h"

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/log/log.h"
#include "runtime/src/threads/fork.h"
#include "runtime/src/threads/futex.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/long_work.h"
#include "runtime/src/threads/mutex.h"
#include "tenfold/jit_options.h"
#include "tenfold/threads.h"

namespace tenfold {

/// A thread runs only while there is work, so an idle process has none.
class BackgroundQueue {
 public:
  static BackgroundQueue& instance() {
    // Never destroyed, since its thread may run while the process exits.
    static auto* const queue = new BackgroundQueue;
    return *queue;
  }

  void add(const std::shared_ptr<BackgroundCompile>& compile) {
    {
      const std::scoped_lock lock(mutex_);
      waiting_.push_back(compile);
    }
    keep_going();
  }

  /// Starts a thread if there is work and none to do it, as there is after a fork. False if there
  /// is no work.
  bool keep_going() {
    {
      const std::scoped_lock lock(mutex_);
      if (waiting_.empty()) return false;
      if (std::exchange(worker_generation_, fork_generation()) == fork_generation()) return true;
    }
    const bool started = run_in_background([this] {
      // The pool is left to the calls that are running meanwhile.
      const ThreadScope alone(1);
      work_through();
    });
    if (!started) {
      write_log(LogTopic::Compile, "no thread may be started, so this one compiles");
      work_through();
    }
    return true;
  }

  void wait() {
    if (is_working) {
      fail<ArgumentError>("wait_for_compiles: this is the thread that would be waited for");
    }
    for (std::uint32_t seen = finished_; keep_going(); seen = finished_) {
      futex_wait(&finished_, seen, time_between_interrupt_checks);
      check_interrupt();
    }
  }

 private:
  void work_through() {
    is_working = true;
    // The first stays in the queue while it runs, so that a forked child finds it there.
    for (bool more = true; more;) {
      std::shared_ptr<BackgroundCompile> compile;
      {
        const std::scoped_lock lock(mutex_);
        compile = waiting_.front().lock();
      }
      MachineCode result;
      std::exception_ptr error;
      try {
        if (compile) result = compile->work_();
      } catch (...) {
        error = std::current_exception();
      }
      more = finish(compile.get(), std::move(result), std::move(error));
      ++finished_;
      futex_wake_all(&finished_);
    }
    is_working = false;
  }

  /// True if more are waiting.
  bool finish(BackgroundCompile* compile, MachineCode result, std::exception_ptr error) {
    const std::scoped_lock lock(mutex_);
    if (compile != nullptr) {
      compile->result_ = std::move(result);
      compile->error_ = std::move(error);
      compile->is_done_ = true;
    }
    waiting_.pop_front();
    if (waiting_.empty()) worker_generation_.reset();
    return !waiting_.empty();
  }

  static inline thread_local bool is_working = false;

  Mutex mutex_;
  std::deque<std::weak_ptr<BackgroundCompile>> waiting_;
  /// That of the process in which a thread is working through them.
  std::optional<std::uint32_t> worker_generation_;
  std::atomic<std::uint32_t> finished_ = 0;
};

std::shared_ptr<BackgroundCompile> BackgroundCompile::start(Work work) {
  auto compile = std::make_shared<BackgroundCompile>(std::move(work));
  BackgroundQueue::instance().add(compile);
  return compile;
}

bool BackgroundCompile::is_done() const {
  if (!is_done_) BackgroundQueue::instance().keep_going();
  return is_done_;
}

const MachineCode& BackgroundCompile::result() const {
  if (error_) std::rethrow_exception(error_);
  return result_;
}

void wait_for_compiles() { BackgroundQueue::instance().wait(); }

}  // namespace tenfold
