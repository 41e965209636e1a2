#pragma once

#include "tenfold/settings.h"

namespace tenfold {

/// Sets the thread count while it lives.
class ThreadCountScope {
 public:
  explicit ThreadCountScope(int count) { set_num_threads(count); }
  ~ThreadCountScope() { set_num_threads(saved_); }
  ThreadCountScope(const ThreadCountScope&) = delete;
  ThreadCountScope& operator=(const ThreadCountScope&) = delete;

 private:
  int saved_ = num_threads();
};

}  // namespace tenfold
