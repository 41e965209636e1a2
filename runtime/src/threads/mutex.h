#pragma once

#include <mutex>

namespace tenfold {

/// The lock for all state that threads share.
class Mutex {
 public:
  void lock();
  void unlock();

 private:
  std::mutex mutex_;
};

}  // namespace tenfold
