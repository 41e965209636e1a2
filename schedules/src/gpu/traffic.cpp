#include "schedules/src/gpu/traffic.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <tuple>

namespace tenfold::gpu {
namespace {

using Kind = KernelValue::Kind;

/// An array this many times smaller than the largest has no say in the width of a pack.
constexpr double negligible = 16;

/// About how far a step of `loop` moves the index; 0 if it does not.
std::int64_t distance(const LoopIndex& index, int loop) {
  if (const std::optional<Dim> stride = index.stride(loop)) return std::abs(estimate(*stride));
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const auto& [atom, factor] : index.terms()) {
    if (atom.operand && has(atom.operand->loops(), loop))
      least = std::min(least, std::abs(estimate(factor)));
  }
  return least;
}

Traffic traffic_of(const Kernel& kernel, const LoopIndex& index, DType dtype, ValueId load) {
  Traffic traffic{.index = index, .load = load, .item_bytes = static_cast<int>(itemsize(dtype))};
  LoopSet scattered = 0;
  if (load >= 0 && !kernel.values[load].operands.empty()) {
    traffic.shift = kernel.values[load].operands[0];
    scattered = kernel.values[traffic.shift].loops;
  }
  traffic.bytes = traffic.item_bytes * iterations(kernel.extents, index.loops() | scattered);
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const int loop : members(index.loops() & ~scattered)) {
    if (const std::int64_t step = distance(index, loop); step > 0 && step <= least) {
      least = step;
      traffic.nearest_loop = loop;
    }
  }
  return traffic;
}

using Misfit = std::optional<Dim>;

Misfit sum(Misfit a, Misfit b) { return a && b ? Misfit(*a + *b) : std::nullopt; }

/// The remainder of a size, if that is 0 where its symbols are round numbers.
Misfit misfit_of(Dim size, int factor) {
  constexpr std::int64_t round_size = 64;
  std::vector<Dim> symbols;
  collect_symbols(size, symbols);
  Substitution round;
  for (const Dim symbol : symbols) round[to_string(symbol)] = round_size;
  const HintScope scope(round);
  return estimate(size) % factor == 0 ? Misfit(size % factor) : std::nullopt;
}

/// The same of a value that is the same at every position.
Misfit misfit_of(const KernelValue& value, int factor) {
  if (value.kind == Kind::Counter && value.loops == 0)
    return misfit_of(value.index.constant(), factor);
  if (value.kind != Kind::Constant) return std::nullopt;
  // The low bits come first, and they alone decide for a power of two.
  std::int32_t number = 0;
  std::memcpy(&number, value.bytes.data(), sizeof number);
  return misfit_of(number, factor);
}

/// A size that is 0 only where an integer is sure to be a multiple of `factor`, as the start of a
/// gathered row often is.
Misfit misfit_of_shift(const Kernel& kernel, ValueId id, int factor) {
  const KernelValue& value = kernel.values[id];
  if (value.kind != Kind::Apply) return misfit_of(value, factor);
  if (value.op == Op::Multiply) {
    const Misfit first = misfit_of(kernel.values[value.operands[0]], factor);
    return first ? first : misfit_of(kernel.values[value.operands[1]], factor);
  }
  if (value.op != Op::Add) return std::nullopt;
  return sum(misfit_of_shift(kernel, value.operands[0], factor),
             misfit_of_shift(kernel, value.operands[1], factor));
}

}  // namespace

std::vector<Traffic> find_traffic(const Kernel& kernel) {
  std::vector<Traffic> all;
  all.reserve(kernel.outputs.size());
  for (const KernelOutput& output : kernel.outputs) {
    all.push_back(traffic_of(kernel, output.index, kernel.values[output.value].dtype, -1));
  }
  for (ValueId id = 0; id < kernel.size(); ++id) {
    const KernelValue& value = kernel.values[id];
    if (value.kind == Kind::Load) all.push_back(traffic_of(kernel, value.index, value.dtype, id));
  }
  std::ranges::stable_sort(all, std::greater(), &Traffic::bytes);
  return all;
}

LoopList in_memory_order(LoopSet loops, const std::vector<Traffic>& traffic) {
  const auto rank = [&](int loop) {
    double nearest_bytes = 0;
    std::int64_t step = 0;
    for (const Traffic& one : traffic) {
      // A scattered store costs more than a scattered load, which the cache may serve.
      if (one.nearest_loop == loop) nearest_bytes += one.load < 0 ? 1.5 * one.bytes : one.bytes;
      if (step == 0) step = distance(one.index, loop);
    }
    return std::tuple(-nearest_bytes, step == 0, step, -loop);
  };
  LoopList order = members(loops);
  std::ranges::sort(order, {}, rank);
  return order;
}

bool is_within_an_array(const Kernel& kernel, LoopSet loops) {
  const auto has_all = [&](const LoopIndex& index) { return (loops & ~index.loops()) == 0; };
  return std::ranges::any_of(kernel.outputs, has_all, &KernelOutput::index) ||
         std::ranges::any_of(kernel.values, [&](const KernelValue& value) {
           return value.kind == Kind::Load && has_all(value.index);
         });
}

std::optional<Dim> pack_misfit(const Kernel& kernel, const LoopIndex& index, ValueId shift,
                               int loop, int lanes) {
  if (index.coefficient(loop) != 1) return std::nullopt;
  Misfit misfit = misfit_of(index.constant(), lanes);
  if (shift >= 0) {
    if (has(kernel.values[shift].loops, loop)) return std::nullopt;
    misfit = sum(misfit, misfit_of_shift(kernel, shift, lanes));
  }
  for (const auto& [atom, factor] : index.terms()) {
    if (atom.operand && has(atom.operand->loops(), loop)) return std::nullopt;
    if (atom.operand || atom.loop != loop) misfit = sum(misfit, misfit_of(factor, lanes));
  }
  return misfit;
}

PackChoice find_packs(const Kernel& kernel, const std::vector<Traffic>& traffic, int loop) {
  const auto counts = [&](const Traffic& one) {
    return one.nearest_loop == loop && one.bytes * negligible >= traffic[0].bytes;
  };
  int widest = 1;
  for (const Traffic& one : traffic) {
    if (counts(one)) widest = std::max(widest, one.item_bytes);
  }
  const int lanes = pack_bytes / widest;
  Misfit total;
  bool are_all_packed = true;
  for (const Traffic& one : traffic) {
    if (!counts(one)) continue;
    const Misfit misfit = pack_misfit(kernel, one.index, one.shift, loop, lanes);
    if (misfit) total = total.value_or(0) + *misfit;
    are_all_packed = are_all_packed && misfit;
  }
  // A second form of the kernel is worth its price only if all arrays may gain.
  if (!total || (*total != 0 && !are_all_packed) || estimate(kernel.extents[loop]) < lanes)
    return {};
  const Dim tail = kernel.extents[loop] % lanes;
  return {lanes, *total == 0 || tail.is_static() ? *total : *total + tail};
}

}  // namespace tenfold::gpu
