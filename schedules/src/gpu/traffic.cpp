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

/// True if an integer is sure to be a multiple of `factor`, as the start of a gathered row often
/// is.
bool is_multiple(const Kernel& kernel, ValueId id, int factor) {
  const KernelValue& value = kernel.values[id];
  if (value.kind == Kind::Constant) {
    // The low bits come first, and they alone decide for a power of two.
    std::int32_t number = 0;
    std::memcpy(&number, value.bytes.data(), sizeof number);
    return number % factor == 0;
  }
  if (value.kind != Kind::Apply) return false;
  const auto is_constant_multiple = [&](ValueId operand) {
    return kernel.values[operand].kind == Kind::Constant && is_multiple(kernel, operand, factor);
  };
  if (value.op == Op::Multiply) return std::ranges::any_of(value.operands, is_constant_multiple);
  return value.op == Op::Add && is_multiple(kernel, value.operands[0], factor) &&
         is_multiple(kernel, value.operands[1], factor);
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

bool is_packed(const Kernel& kernel, const LoopIndex& index, ValueId shift, int loop, int lanes) {
  if (shift >= 0 && (has(kernel.values[shift].loops, loop) || !is_multiple(kernel, shift, lanes))) {
    return false;
  }
  const auto keeps_alignment = [&](const LoopIndex::Term& term) {
    if (!term.atom.operand && term.atom.loop == loop) return true;
    return term.coefficient % lanes == 0 &&
           !(term.atom.operand && has(term.atom.operand->loops(), loop));
  };
  return index.coefficient(loop) == 1 && index.constant() % lanes == 0 &&
         std::ranges::all_of(index.terms(), keeps_alignment);
}

int pack_lanes(const Kernel& kernel, const std::vector<Traffic>& traffic, int loop) {
  const auto counts = [&](const Traffic& one) {
    return one.nearest_loop == loop && one.bytes * negligible >= traffic[0].bytes;
  };
  int widest = 1;
  for (const Traffic& one : traffic) {
    if (counts(one)) widest = std::max(widest, one.item_bytes);
  }
  const int lanes = pack_bytes / widest;
  const bool gains = std::ranges::any_of(traffic, [&](const Traffic& one) {
    return counts(one) && is_packed(kernel, one.index, one.shift, loop, lanes);
  });
  return gains && kernel.extents[loop].value() >= lanes ? lanes : 1;
}

}  // namespace tenfold::gpu
