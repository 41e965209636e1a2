#include "schedules/src/gpu/gpu_kernel.h"

#include <algorithm>

#include "runtime/src/core/fail.h"

namespace tenfold::gpu {
namespace {

std::string describe(const Walk& walk) {
  std::string text = fmt::format("loops {}", walk.loops);
  if (walk.lanes > 1) text += fmt::format(" in {} lanes", walk.lanes);
  if (walk.lane_step != 1) text += fmt::format(" that are {} apart", walk.lane_step);
  return text;
}

std::string describe(const Sweep& sweep) {
  std::string text = "  sweep of " + describe(sweep.walk);
  if (!sweep.reductions.empty()) text += ", reducing " + list_to_string(sweep.reductions);
  if (!sweep.outputs.empty()) text += ", storing " + list_to_string(sweep.outputs);
  if (sweep.divided) text += ", divided";
  return text + (sweep.keeps ? ", in registers\n" : "\n");
}

}  // namespace

LoopSet Walk::set() const {
  LoopSet all = 0;
  for (const int loop : loops) all |= only(loop);
  return all;
}

Dim Walk::units_along(std::size_t i, const std::vector<Dim>& extents) const {
  const Dim extent = extents[loops[i]];
  return i > 0 ? extent : ceiling(extent, lanes * lane_step) * lane_step;
}

Dim Walk::units(const std::vector<Dim>& extents) const {
  Dim count = 1;
  for (std::size_t i = 0; i < loops.size(); ++i) count = count * units_along(i, extents);
  return count;
}

Dim Pass::trips(const Sweep& sweep) const {
  return ceiling(sweep.walk.units(kernel.extents), team * (sweep.divided ? parts : 1));
}

std::int64_t Pass::unrolled_trips(const Sweep& sweep) const {
  const Dim count = trips(sweep);
  return count.is_static() ? count.value() : trips_at_once;
}

Dim Pass::blocks() const {
  const Dim units = rows.units(kernel.extents);
  if (!tile) return ceiling(units, block_threads / team);
  return units * ceiling(kernel.extents[tile->read_loop], tile->read_extent) *
         ceiling(kernel.extents[tile->write_loop], tile->write_extent);
}

int Pass::most_threads() const {
  const Dim most =
      block_threads.is_static() ? block_threads : maximum(team * team_stride, usual_block);
  return most.is_static() ? static_cast<int>(most.value()) : largest_block;
}

bool can_overwrite(const GpuKernel& scheduled, int input) {
  const Kernel& kernel = scheduled.kernel;
  if (kernel.outputs.size() != 1 || scheduled.passes.size() != 1) return false;
  // A tile's thread has several elements. If the output might be an input, it would have to load
  // each only after storing the one before.
  if (scheduled.passes[0].tile) return false;
  // Each element must be read by the thread that then writes it, and by no other.
  return std::ranges::none_of(kernel.values, [&](const KernelValue& value) {
    return value.kind == KernelValue::Kind::Reduce ||
           (value.kind == KernelValue::Kind::Load && value.buffer == input &&
            (!value.operands.empty() || value.index != kernel.outputs[0].index));
  });
}

std::string to_string(const GpuKernel& scheduled) {
  std::string text = scheduled.wide ? "indexes have 64 bits\n" : "";
  for (std::size_t i = 0; i < scheduled.derived.size(); ++i) {
    const auto& [size, rounds_up] = scheduled.derived[i];
    text += fmt::format("{} = {}{}\n", derived_symbol(i), size,
                        rounds_up ? ", rounded up to a power of two" : "");
  }
  for (std::size_t i = 0; i < scheduled.passes.size(); ++i) {
    const Pass& pass = scheduled.passes[i];
    text += fmt::format("launch {}", i);
    if (pass.runs != 1) text += fmt::format(", if {} is 1", pass.runs);
    text += fmt::format(": {} blocks of {} threads over {}", pass.blocks() * pass.parts,
                        pass.block_threads, describe(pass.rows));
    if (pass.team != 1) text += fmt::format(", {} threads a row", pass.team);
    if (pass.parts != 1) text += fmt::format(", in {} parts", pass.parts);
    if (const std::optional<Tile>& tile = pass.tile) {
      text += fmt::format(", in tiles read {} along i{} and written {} along i{}",
                          tile->read_extent, tile->read_loop, tile->write_extent, tile->write_loop);
    }
    text += '\n';
    for (const Sweep& sweep : pass.sweeps) text += describe(sweep);
  }
  return text;
}

}  // namespace tenfold::gpu
