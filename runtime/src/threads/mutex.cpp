#include "runtime/src/threads/mutex.h"

#include "runtime/src/threads/fork.h"

namespace tenfold {

// A fork waits until no thread holds a Mutex, so one is for short work that calls none of the
// host's code. long_work.h has the lock for anything else.

void Mutex::lock() {
  ForkDelay::begin();
  mutex_.lock();
}

void Mutex::unlock() {
  mutex_.unlock();
  ForkDelay::end();
}

}  // namespace tenfold
