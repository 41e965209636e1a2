#include "schedules/src/gpu/sweeps.h"

#include <algorithm>
#include <map>
#include <utility>

#include "schedules/src/gpu/traffic.h"

namespace tenfold::gpu {
namespace {

using Kind = KernelValue::Kind;

/// Half of the registers that a thread of the largest block has.
constexpr std::int64_t most_kept_bytes = 256;
constexpr std::int64_t most_unrolled_trips = 8;

/// The reductions that have one result for each row, and are needed for that same row.
std::vector<bool> find_shared_reductions(const Kernel& kernel, LoopSet rows) {
  std::vector<bool> needed(kernel.values.size());
  for (const KernelOutput& output : kernel.outputs) needed[output.value] = true;
  std::vector<bool> shared(kernel.values.size());
  for (ValueId id = kernel.size() - 1; id >= 0; --id) {
    const KernelValue& value = kernel.values[id];
    if (!needed[id] || (value.reduced & rows) != 0) continue;
    shared[id] = value.kind == Kind::Reduce && value.loops == rows;
    for (const ValueId operand : value.operands) needed[operand] = true;
  }
  return shared;
}

/// Adds what a sweep computes to `known`, and what it finds there already to `kept`.
void follow(const Kernel& kernel, const Sweep& sweep, std::vector<bool>& known,
            std::vector<ValueId>& kept) {
  std::vector<bool> needed(kernel.values.size());
  for (const ValueId id : sweep.reductions) needed[kernel.values[id].operands[0]] = true;
  for (const int output : sweep.outputs) needed[kernel.outputs[output].value] = true;
  for (ValueId id = kernel.size() - 1; id >= 0; --id) {
    const KernelValue& value = kernel.values[id];
    if (!needed[id] || (value.loops & sweep.walk.set()) == 0) continue;
    if (known[id]) {
      if (std::ranges::count(kept, id) == 0) kept.push_back(id);
      continue;
    }
    known[id] = true;
    if (value.kind == Kind::Reduce) continue;
    for (const ValueId operand : value.operands) needed[operand] = true;
  }
}

Sweep longest_sweep(const Pass& pass) {
  return std::ranges::max(pass.sweeps, {}, [&](const Sweep& sweep) {
    return estimate(sweep.walk.units(pass.kernel.extents));
  });
}

/// Has the sweeps that are like `model` share what values there is room for.
void keep_like(const Sweep& model, Pass& pass, bool always_unrolls) {
  const Kernel& kernel = pass.kernel;
  const auto is_alike = [&](const Sweep& sweep) {
    return sweep.walk == model.walk && sweep.divided == model.divided;
  };
  std::vector<bool> known(kernel.values.size());
  std::vector<ValueId> wanted;
  for (const Sweep& sweep : pass.sweeps) {
    if (is_alike(sweep)) follow(kernel, sweep, known, wanted);
  }
  // Later values have cost more to compute.
  std::ranges::sort(wanted, std::greater());
  const std::int64_t copies = pass.unrolled_trips(model) * model.walk.lanes * pass.rows.lanes;
  std::int64_t bytes = 0;
  for (const ValueId id : wanted) {
    const auto item = static_cast<std::int64_t>(itemsize(kernel.values[id].dtype));
    bytes += copies * std::max<std::int64_t>(4, item);
    if (bytes <= most_kept_bytes) pass.kept.push_back(id);
  }
  if (pass.kept.empty() && !always_unrolls) return;
  for (Sweep& sweep : pass.sweeps) sweep.keeps = is_alike(sweep);
}

}  // namespace

std::vector<Sweep> find_sweeps(const Kernel& kernel, LoopSet rows) {
  const std::vector<bool> shared = find_shared_reductions(kernel, rows);
  // The most shared reductions on a path to each value.
  std::vector<int> depth(kernel.values.size());
  std::map<std::pair<int, LoopSet>, Sweep> found;
  for (ValueId id = 0; id < kernel.size(); ++id) {
    const KernelValue& value = kernel.values[id];
    for (const ValueId operand : value.operands) depth[id] = std::max(depth[id], depth[operand]);
    if (shared[id]) found[{depth[id]++, value.reduced}].reductions.push_back(id);
  }
  for (int number = 0; number < std::ssize(kernel.outputs); ++number) {
    const KernelOutput& output = kernel.outputs[number];
    found[{depth[output.value], output.index.loops() & ~rows}].outputs.push_back(number);
  }
  const std::vector<Traffic> traffic = find_traffic(kernel);
  std::vector<Sweep> sweeps;
  for (auto& [key, sweep] : found) {
    sweep.depth = key.first;
    sweep.walk.loops = in_memory_order(key.second, traffic);
    sweeps.push_back(std::move(sweep));
  }
  return sweeps;
}

void keep_in_registers(Pass& pass) {
  const Sweep longest = longest_sweep(pass);
  const Dim trips = pass.trips(longest);
  if (!longest.walk.loops.empty() && trips.is_static() && trips.value() <= most_unrolled_trips)
    keep_like(longest, pass, false);
}

Dim unroll_if_short(Pass& pass) {
  const Sweep longest = longest_sweep(pass);
  const Dim trips = pass.trips(longest);
  if (longest.walk.loops.empty() || trips.is_static()) return 0;
  keep_like(longest, pass, true);
  return 1 - exceeds(trips, pass.unrolled_trips(longest));
}

}  // namespace tenfold::gpu
