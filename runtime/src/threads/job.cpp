#include "runtime/src/threads/job.h"

#include <algorithm>

namespace tenfold {
namespace {

/// A piece grows fourfold while it takes less than this many milliseconds, and shrinks as much once
/// it takes more than `longest_piece`.
constexpr std::int64_t shortest_piece = 5;
constexpr std::int64_t longest_piece = 50;

}  // namespace

void Worker::run(std::int64_t begin, std::int64_t end) {
  if (!host_checks_interrupts()) return run_whole(begin, end);
  for (std::int64_t start = coarse_milliseconds(); begin < end;) {
    const std::int64_t grains = std::min(piece_, end - begin);
    run_whole(begin, begin + grains);
    begin += grains;
    const std::int64_t taken = coarse_milliseconds() - start;
    start += taken;
    if (taken < shortest_piece) piece_ = std::max(piece_, 4 * grains);
    if (taken > longest_piece) piece_ = (grains + 3) / 4;
    if (taken > 0) check_interrupt();
  }
}

void Worker::run_whole(std::int64_t begin, std::int64_t end) const {
  const std::int64_t last = (end - 1) * job_.grain;
  job_.function(job_.context, begin * job_.grain, last + std::min(job_.grain, job_.count - last),
                number_);
}

}  // namespace tenfold
