#pragma once

#include <atomic>
#include <cstdint>

namespace tenfold {

/// How the thread that holds the pool hands work to one worker. Both sides spin briefly before they
/// sleep, since a wake-up costs more than most parallel loops.
class Mailbox {
 public:
  /// Invites the worker, and publishes all that was written before.
  void offer();
  /// Withdraws the offer if the worker has not taken it, and else waits for it to finish. False if
  /// it is still working when it is time to check for interrupts; then call it again.
  bool withdraw_or_wait();

  /// The worker waits here until it has taken an offer.
  void accept();
  void finish();

 private:
  enum class State : std::uint32_t { Idle, Asleep, Offered, Working, WorkingAndAwaited };

  bool change(State from, State to);
  bool spin_while(State state) const;

  std::atomic<State> state_ = State::Idle;
};

}  // namespace tenfold
