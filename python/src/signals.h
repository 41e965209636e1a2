#pragma once

#include <atomic>

namespace tenfold::python {

/// Has long work run Python's signal handlers, so that Ctrl-C ends it with KeyboardInterrupt.
void let_signals_interrupt_work();

/// While it lives, long work on this thread is given up once `flag` is set.
class StoppedBy {
 public:
  explicit StoppedBy(const std::atomic<bool>& flag);
  ~StoppedBy();
  StoppedBy(const StoppedBy&) = delete;
  StoppedBy& operator=(const StoppedBy&) = delete;

 private:
  const std::atomic<bool>* outer_;
};

}  // namespace tenfold::python
