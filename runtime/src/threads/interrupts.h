#pragma once

#include <cstdint>

namespace tenfold {

/// One run of a loop's chance to be interrupted. A short loop costs it one comparison an iteration.
class InterruptPoll {
 public:
  /// Call it between iterations. It throws whatever the host's check does.
  void operator()() {
    if (--countdown_ == 0) look();
  }

 private:
  void look();

  /// The number of iterations between looks at the clock, which grows while they are quick.
  std::int32_t stride_ = 2;
  std::int32_t countdown_ = 2;
  std::int64_t last_look_ = -1;
};

}  // namespace tenfold
