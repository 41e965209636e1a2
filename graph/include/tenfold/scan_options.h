#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/dim.h"

namespace tenfold {

struct ScanOptions {
  /// The number of steps. It is needed only if there is no sequence to give it.
  std::optional<Dim> length = {};
  /// Whether the steps run from the last slice to the first. Results keep the sequences' order.
  bool reverse = false;
  /// If given, at least 2. Reverse mode then holds about c log_c(steps) carries and nothing else of
  /// any step, and in return runs each step about log_c(steps) more times.
  std::optional<std::int64_t> checkpoints = {};
};

}  // namespace tenfold
