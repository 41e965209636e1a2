#include "schedules/src/gpu/gpu_kernel.h"

#include <algorithm>

#include "runtime/src/core/fail.h"

namespace tenfold::gpu {
namespace {

std::string describe(const Walk& walk) {
  std::string text = fmt::format("loops {}", walk.loops);
  if (walk.lanes > 1) text += fmt::format(" in {} lanes", walk.lanes);
  if (walk.lane_step > 1) text += fmt::format(" that are {} apart", walk.lane_step);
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

std::int64_t Walk::units_along(std::size_t i, const std::vector<Dim>& extents) const {
  const std::int64_t extent = extents[loops[i]].value();
  return i > 0 ? extent : ceiling(extent, std::int64_t{lanes} * lane_step) * lane_step;
}

std::int64_t Walk::units(const std::vector<Dim>& extents) const {
  std::int64_t count = 1;
  for (std::size_t i = 0; i < loops.size(); ++i) count *= units_along(i, extents);
  return count;
}

std::int64_t Pass::trips(const Sweep& sweep) const {
  return ceiling(sweep.walk.units(kernel.extents),
                 std::int64_t{team} * (sweep.divided ? parts : 1));
}

std::int64_t Pass::blocks() const {
  const std::int64_t units = rows.units(kernel.extents);
  if (!tile) return ceiling(units, block_threads / team);
  return units * ceiling(kernel.extents[tile->read_loop].value(), tile->read_extent) *
         ceiling(kernel.extents[tile->write_loop].value(), tile->write_extent);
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
  for (std::size_t i = 0; i < scheduled.passes.size(); ++i) {
    const Pass& pass = scheduled.passes[i];
    text += fmt::format("launch {}: {} blocks of {} threads over {}", i, pass.blocks() * pass.parts,
                        pass.block_threads, describe(pass.rows));
    if (pass.team > 1) text += fmt::format(", {} threads a row", pass.team);
    if (pass.parts > 1) text += fmt::format(", in {} parts", pass.parts);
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
