#include "schedules/src/kernel/split_edges.h"

#include <algorithm>
#include <utility>

namespace tenfold {
namespace {

using Kind = KernelValue::Kind;

constexpr std::size_t most_pieces = 8;

bool can_cut(const Kernel& kernel, int loop) {
  return std::ranges::none_of(kernel.values,
                              [&](const KernelValue& value) { return has(value.reduced, loop); }) &&
         std::ranges::all_of(kernel.outputs, [&](const KernelOutput& output) {
           return has(output.index.loops(), loop);
         });
}

/// The iterations at which some choice comes out otherwise than just before, and both ends.
std::vector<std::int64_t> edges_along(const Kernel& kernel, int loop) {
  const std::int64_t extent = kernel.extents[loop].value();
  std::vector<std::int64_t> edges{0, extent};
  for (const KernelValue& value : kernel.values) {
    if (value.kind != Kind::Choose || value.index.loops() != only(loop) ||
        value.index.complexity() != 1) {
      continue;
    }
    const std::int64_t step = value.index.coefficient(loop).value();
    const auto holds = [&](std::int64_t i) {
      return value.index.constant().value() + step * i >= 0;
    };
    for (std::int64_t i = 1; i < extent; ++i) {
      if (holds(i) != holds(i - 1) && std::ranges::count(edges, i) == 0) edges.push_back(i);
    }
  }
  std::ranges::sort(edges);
  return edges;
}

Kernel without_dead_values(const Kernel& kernel) {
  std::vector<bool> is_live(kernel.size());
  for (const KernelOutput& output : kernel.outputs) is_live[output.value] = true;
  for (ValueId id = kernel.size(); id-- > 0;) {
    if (!is_live[id]) continue;
    for (const ValueId operand : kernel.values[id].operands) is_live[operand] = true;
  }
  Kernel result{.extents = kernel.extents, .inputs = kernel.inputs, .outputs = kernel.outputs};
  std::vector<ValueId> renamed(kernel.size());
  for (ValueId id = 0; id < kernel.size(); ++id) {
    if (!is_live[id]) continue;
    KernelValue value = kernel.values[id];
    for (ValueId& operand : value.operands) operand = renamed[operand];
    renamed[id] = result.add(std::move(value));
  }
  for (KernelOutput& output : result.outputs) output.value = renamed[output.value];
  return result;
}

/// The kernel over `count` iterations of `loop`, from `first` on.
Kernel piece_of(const Kernel& kernel, int loop, std::int64_t first, std::int64_t count) {
  Kernel piece{.inputs = kernel.inputs};
  std::vector<LoopIndex> counters;
  for (int old = 0; old < std::ssize(kernel.extents); ++old) {
    const Dim extent = old == loop ? Dim(count) : kernel.extents[old];
    counters.emplace_back(old == loop ? first : 0);
    if (extent == 1) continue;
    counters.back() =
        counters.back() + LoopIndex::loop(static_cast<int>(piece.extents.size()), extent);
    piece.extents.push_back(extent);
  }
  std::vector<ValueId> renamed;
  for (KernelValue value : kernel.values) {
    value.index = value.index.substitute(counters);
    for (ValueId& operand : value.operands) operand = renamed[operand];
    for (const int old : members(std::exchange(value.reduced, 0))) {
      value.reduced |= counters[old].loops();
    }
    if (value.kind == Kind::Choose && value.index.low().value() >= 0) {
      renamed.push_back(value.operands[0]);
    } else if (value.kind == Kind::Choose && value.index.high().value() < 0) {
      renamed.push_back(value.operands[1]);
    } else {
      renamed.push_back(piece.add(std::move(value)));
    }
  }
  for (const KernelOutput& output : kernel.outputs) {
    piece.outputs.push_back({output.index.substitute(counters), renamed[output.value]});
  }
  return without_dead_values(piece);
}

}  // namespace

std::vector<Kernel> split_at_edges(Kernel kernel) {
  std::vector<Kernel> pieces;
  for (auto loop = static_cast<int>(kernel.extents.size()); loop-- > 0;) {
    const std::vector<std::int64_t> edges = edges_along(kernel, loop);
    if (edges.size() == 2 || edges.size() > most_pieces + 1 || !can_cut(kernel, loop)) continue;
    double work = 0;
    for (std::size_t i = 1; i < edges.size(); ++i) {
      pieces.push_back(piece_of(kernel, loop, edges[i - 1], edges[i] - edges[i - 1]));
      work += flops(pieces.back());
    }
    // What does not depend on the loop may be computed by several pieces.
    if (work <= 1.25 * flops(kernel)) return pieces;
    pieces.clear();
  }
  pieces.push_back(std::move(kernel));
  return pieces;
}

}  // namespace tenfold
