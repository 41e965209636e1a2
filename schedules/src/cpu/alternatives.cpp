#include <algorithm>
#include <optional>
#include <utility>

#include "schedules/src/cpu/cpu_kernel.h"
#include "schedules/src/cpu/tiling.h"

// A kernel with symbols has up to four schedules: for reducing rows of a few vectors, for long
// loops, for short ones, and for any.

namespace tenfold {
namespace {

constexpr int short_vector = 4;
/// The longest vector of a schedule that also has to serve loops of a few dozen elements.
constexpr int long_vector = 32;

/// True if some size is too short for the vectors of `a` and not for those of `b`.
bool reaches_further(const CpuKernel& b, const CpuKernel& a) {
  for (int loop = 0; loop < std::ssize(a.extents); ++loop) {
    if (!a.kernel.extents[loop].is_static() && b.least_extent(loop) < a.least_extent(loop))
      return true;
  }
  return false;
}

CpuKernel for_short_loops(const CpuKernel& first, const Substitution& hints) {
  Substitution short_hints;
  for (const auto& [name, hint] : hints) {
    if (hint.value() < long_vector) short_hints[name] = maximum(hint, 2);
  }
  if (!short_hints.empty()) {
    const HintScope scope(short_hints);
    CpuKernel hinted = tile_for_cpu(first.kernel, first.target, {long_vector});
    if (reaches_further(hinted, first)) return hinted;
  }
  return tile_for_cpu(first.kernel, first.target, {short_vector});
}

/// The first stage that reduces each of a tile's rows, in vectors along a loop with symbols.
std::optional<std::size_t> row_reduction(const CpuKernel& scheduled) {
  for (std::size_t stage = 0; stage < scheduled.schedules.size(); ++stage) {
    const StageSchedule& schedule = scheduled.schedules[stage];
    if (!scheduled.tiled_loops.empty() && schedule.reduced.size() == 1 &&
        schedule.reduced[0] == schedule.vector_loop &&
        !scheduled.kernel.extents[schedule.vector_loop].is_static()) {
      return stage;
    }
  }
  return std::nullopt;
}

/// Marks the stages for which rows of up to `length` elements along `loop` are one run.
void mark_runs(CpuKernel& scheduled, int loop, std::int64_t length) {
  for (StageSchedule& schedule : scheduled.schedules) {
    const int lanes = schedule.vector_loop == loop ? schedule.lanes : 1;
    schedule.is_one_run = !schedule.reduced.empty() && schedule.reduced[0] == loop &&
                          !schedule.parallel && length <= longest_run * lanes;
  }
}

/// On rows of a few vectors, to start and end a row costs as much as its elements do, so what
/// is computed once a row is vectorised too.
std::optional<CpuKernel> for_short_rows(const CpuKernel& first, std::size_t stage) {
  const int loop = first.schedules[stage].vector_loop;
  const DType dtype = first.kernel.values[first.stages[stage].results[0]].dtype;
  const int lanes =
      std::min(first.schedules[stage].lanes,
               first.target.vector_bytes() / static_cast<int>(itemsize(real_dtype(dtype))));
  std::vector<Dim> symbols;
  collect_symbols(first.kernel.extents[loop], symbols);
  Substitution hints;
  for (const Dim size : symbols) hints[to_string(size)] = 4 * lanes;
  const HintScope scope(hints);
  CpuKernel scheduled =
      tile_for_cpu(first.kernel, first.target, {lanes, std::min(lanes, short_vector)});
  mark_runs(scheduled, loop, longest_run * lanes);
  if (scheduled.greatest_extent(loop) == 0) return std::nullopt;
  return scheduled;
}

/// What to try, in order, where some loop is too short for the vectors of `first`.
std::vector<CpuKernel> for_shorter_loops(const CpuKernel& first, const Substitution& hints) {
  std::vector<CpuKernel> found;
  CpuKernel for_any = tile_for_cpu(first.kernel, first.target, {1});
  if (!reaches_further(for_any, first)) return found;
  CpuKernel for_short = for_short_loops(first, hints);
  if (reaches_further(for_short, first) && reaches_further(for_any, for_short)) {
    found.push_back(std::move(for_short));
  }
  found.push_back(std::move(for_any));

  LoopList suspects;
  for (const int loop : members(first.sized)) {
    if (!first.kernel.extents[loop].is_static() && first.least_extent(loop) > 1)
      suspects.push_back(loop);
  }
  if (suspects.size() == 1) {
    for (CpuKernel& other : found) mark_runs(other, suspects[0], first.least_extent(suspects[0]));
  }
  return found;
}

}  // namespace

CpuKernel schedule_for_cpu(Kernel kernel, const CpuTarget& target, const Substitution& hints) {
  CpuKernel first = tile_for_cpu(std::move(kernel), target, {long_vector});
  if (first.sized == 0) return first;
  const std::optional<std::size_t> stage = row_reduction(first);
  std::optional<CpuKernel> for_rows = stage ? for_short_rows(first, *stage) : std::nullopt;
  if (for_rows) first = tile_for_cpu(std::move(first.kernel), target, {most_lanes});
  std::vector<CpuKernel> others = for_shorter_loops(first, hints);
  if (for_rows) others.insert(others.begin(), std::exchange(first, std::move(*for_rows)));
  first.alternatives = std::move(others);
  return first;
}

}  // namespace tenfold
