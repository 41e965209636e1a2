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
  /// Withdraws the offer if the worker has not taken it, and else waits until it has finished.
  void withdraw_or_wait();

  /// The worker waits here until it has taken an offer.
  void accept();
  void finish();

 private:
  enum class State : std::uint32_t { Idle, Asleep, Offered, Working, WorkingAndAwaited };

  bool change(State from, State to);
  bool spin_while(State state) const;
  void sleep_while(State state);
  void wake();

  std::atomic<State> state_ = State::Idle;
};

}  // namespace tenfold
