#pragma once

#include <algorithm>
#include <cstdint>

namespace tenfold::cpu_kernels {

/// The least work that pays for a second thread, in bytes streamed through a cache: some
/// microseconds, where handing work over costs about one.
inline constexpr std::int64_t thread_work = std::int64_t{256} << 10;

/// The grain for `parallel_for` over items that each cost as much as streaming `item_work` bytes.
constexpr std::int64_t grain_for(std::int64_t item_work) {
  return std::max<std::int64_t>(1, thread_work / std::max<std::int64_t>(1, item_work));
}

}  // namespace tenfold::cpu_kernels
