#pragma once

#include "runtime/src/threads/fork.h"

// The exit destroys the static objects of Halide, LLVM and the BLAS, though other threads run on.

namespace tenfold {

/// Goes around each call of such a library. A fork waits for it, and so does the exit. Once the
/// exit has begun none is granted, and the library must not be called.
class ExitDelay {
 public:
  ExitDelay();
  ~ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;

  bool is_granted() const { return is_granted_; }

 private:
  ForkDelay fork_delay_;
  bool is_granted_ = true;
};

/// Has the exit wait for the delays before it destroys any static object that exists by now.
void precede_static_destructors();

bool exit_has_begun();
bool is_exiting_thread();

}  // namespace tenfold
