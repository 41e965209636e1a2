#pragma once

#include <tenfold/tensor.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>

struct TimedResult {
  tenfold::Tensor result;
  /// The first call plans, compiles and touches fresh memory, so it is reported apart.
  double first_milliseconds = 0;
  double best_milliseconds = std::numeric_limits<double>::infinity();
};

/// Calls `function` once, and then `repeats` more times.
inline TimedResult time_calls(const std::function<tenfold::Tensor()>& function, int repeats) {
  using Clock = std::chrono::steady_clock;
  TimedResult timed;
  const auto call = [&] {
    const Clock::time_point start = Clock::now();
    timed.result = function();
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  };
  timed.first_milliseconds = call();
  for (int i = 0; i < repeats; ++i) {
    timed.best_milliseconds = std::min(timed.best_milliseconds, call());
  }
  return timed;
}
