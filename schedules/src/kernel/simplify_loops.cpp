#include "schedules/src/kernel/simplify_loops.h"

#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "schedules/src/kernel/size_algebra.h"

namespace tenfold {
namespace {

/// The same kernel over new loops, given each old counter in terms of them.
Kernel reindexed(const Kernel& kernel, std::vector<Dim> extents,
                 const std::vector<LoopIndex>& counters) {
  Kernel result{.extents = std::move(extents), .inputs = kernel.inputs};
  for (KernelValue value : kernel.values) {
    value.index = value.index.substitute(counters);
    for (const int loop : members(std::exchange(value.reduced, 0))) {
      value.reduced |= counters[loop].loops();
    }
    result.add(std::move(value));
  }
  for (const KernelOutput& output : kernel.outputs) {
    result.outputs.push_back({output.index.substitute(counters), output.value});
  }
  return result;
}

struct Split {
  int loop;
  Dim inner_extent;
};

/// The inner extent of a split of the loop that helps to divide its counter by `divisor`, or 1.
Dim inner_extent_for(Dim divisor, Dim extent) {
  if (divisor.is_static() && extent.is_static()) return std::gcd(divisor.value(), extent.value());
  return surely_at_most(0, divisor) && cofactor(extent, divisor) ? divisor : 1;
}

std::optional<Split> find_split(const Kernel& kernel) {
  std::optional<Split> found;
  for_each_sum(kernel, [&](const LoopIndex& sum) {
    for (const auto& [division, unused] : sum.terms()) {
      if (!division.operand || division.kind == LoopIndex::Atom::Kind::Clamp) continue;
      for (const auto& [atom, factor] : division.operand->terms()) {
        const std::optional<Dim> steps = cofactor(division.divisor, factor);
        if (atom.operand || !steps) continue;
        const Dim inner = inner_extent_for(*steps, atom.high + 1);
        if (inner != 1 && inner != atom.high + 1) found = {atom.loop, inner};
      }
    }
  });
  return found;
}

Kernel split(const Kernel& kernel, Split where) {
  std::vector<Dim> extents = kernel.extents;
  extents[where.loop] = cofactor(extents[where.loop], where.inner_extent).value();
  extents.insert(extents.begin() + where.loop + 1, where.inner_extent);
  std::vector<LoopIndex> counters;
  for (int loop = 0; loop < std::ssize(extents); ++loop) {
    const LoopIndex counter = LoopIndex::loop(loop, extents[loop]);
    if (loop == where.loop + 1) {
      counters.back() = counters.back() * where.inner_extent + counter;
    } else {
      counters.push_back(counter);
    }
  }
  return reindexed(kernel, std::move(extents), counters);
}

bool can_merge(const Kernel& kernel, int outer, int inner) {
  if (kernel.extents[outer].is_static() && kernel.extents[inner].is_static() &&
      iterations(kernel.extents, only(outer) | only(inner)) >= narrow_index_limit) {
    return false;
  }
  for (const KernelValue& value : kernel.values) {
    if (has(value.reduced, outer) != has(value.reduced, inner)) return false;
  }
  bool in_step = true;
  for_each_sum(kernel, [&](const LoopIndex& sum) {
    in_step = in_step && sum.coefficient(outer) == sum.coefficient(inner) * kernel.extents[inner];
  });
  return in_step;
}

Kernel merge(const Kernel& kernel, int outer, int inner) {
  std::vector<Dim> extents = kernel.extents;
  extents[inner] = extents[inner] * extents[outer];
  extents.erase(extents.begin() + outer);
  std::vector<LoopIndex> counters;
  counters.reserve(kernel.extents.size());
  for (int loop = 0; loop < std::ssize(extents); ++loop) {
    counters.push_back(LoopIndex::loop(loop, extents[loop]));
  }
  counters.insert(counters.begin() + outer, 0);
  return reindexed(kernel, std::move(extents), counters);
}

bool merge_one_pair(Kernel& kernel) {
  const int count = static_cast<int>(kernel.extents.size());
  // Neighbours come first, as they are nearly always the pair.
  for (int distance = 1; distance < count; ++distance) {
    for (int outer = 0; outer < count; ++outer) {
      const int inner = (outer + distance) % count;
      if (can_merge(kernel, outer, inner)) {
        kernel = merge(kernel, outer, inner);
        return true;
      }
    }
  }
  return false;
}

}  // namespace

Kernel simplify_loops(Kernel kernel) {
  // Merging first lets a loop be split at a place that lies across two of the original ones.
  while (merge_one_pair(kernel)) {
  }
  while (kernel.extents.size() < max_loops) {
    const std::optional<Split> where = find_split(kernel);
    if (!where) break;
    kernel = split(kernel, *where);
  }
  while (merge_one_pair(kernel)) {
  }
  return kernel;
}

}  // namespace tenfold
