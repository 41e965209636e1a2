#pragma once

#include <cstdint>
#include <limits>

namespace tenfold {

/// Handles the items [begin, end). `worker` is below the call's worker limit and `num_threads()`,
/// and no two ranges of one call run at once with the same `worker`.
using RangeFunction = void (*)(void* context, std::int64_t begin, std::int64_t end, int worker);

/// Covers [0, count) with ranges of at least `grain` items (but for the last), on the one pool and
/// the calling thread or else through the host's parallel-for, and returns when all are done. Where
/// ranges are cut is not fixed, so results must not depend on it. A nested call, or one that finds
/// the pool busy, runs on its own thread. Workers run in the default floating-point mode. The first
/// exception is rethrown to the caller, and so is an interrupt, which may come between any ranges.
void parallel_for(std::int64_t count, std::int64_t grain, RangeFunction function, void* context,
                  int worker_limit = std::numeric_limits<int>::max());

/// The same for a callable `body(begin, end, worker)`.
template <class Body>
void parallel_for_workers(std::int64_t count, std::int64_t grain, int worker_limit, Body body) {
  parallel_for(
      count, grain,
      [](void* context, std::int64_t begin, std::int64_t end, int worker) {
        (*static_cast<Body*>(context))(begin, end, worker);
      },
      &body, worker_limit);
}

/// The same for a callable `body(begin, end)`. Small work never touches the pool.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t grain, Body body) {
  if (count <= grain) {
    if (count > 0) body(std::int64_t{0}, count);
    return;
  }
  parallel_for(
      count, grain,
      [](void* context, std::int64_t begin, std::int64_t end, int) {
        (*static_cast<Body*>(context))(begin, end);
      },
      &body);
}

}  // namespace tenfold
