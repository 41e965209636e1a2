#include <algorithm>
#include <utility>

#include "schedules/src/cpu/cpu_kernel.h"
#include "schedules/src/cpu/tiling.h"

// A kernel with symbols has up to three schedules: for long loops, for short ones, and for any.

namespace tenfold {
namespace {

constexpr int short_vector = 4;
/// A hint from here on allows the longest vector.
constexpr std::int64_t long_extent = 32;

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
    if (hint.value() < long_extent) short_hints[name] = maximum(hint, 2);
  }
  if (!short_hints.empty()) {
    const HintScope scope(short_hints);
    CpuKernel hinted = tile_for_cpu(first.kernel, first.target, most_lanes);
    if (reaches_further(hinted, first)) return hinted;
  }
  return tile_for_cpu(first.kernel, first.target, short_vector);
}

}  // namespace

CpuKernel schedule_for_cpu(Kernel kernel, const CpuTarget& target, const Substitution& hints) {
  CpuKernel first = tile_for_cpu(std::move(kernel), target, most_lanes);
  if (first.sized == 0) return first;
  CpuKernel for_any = tile_for_cpu(first.kernel, target, 1);
  if (!reaches_further(for_any, first)) return first;
  CpuKernel for_short = for_short_loops(first, hints);
  if (reaches_further(for_short, first) && reaches_further(for_any, for_short)) {
    first.alternatives.push_back(std::move(for_short));
  }
  first.alternatives.push_back(std::move(for_any));
  return first;
}

}  // namespace tenfold
