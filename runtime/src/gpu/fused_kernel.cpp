#include "runtime/src/gpu/fused_kernel.h"

#include <algorithm>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/executable/program.h"

namespace tenfold::gpu {
namespace {

Launch launch_for(const SizedLaunch& sized, const SizeValues& values) {
  Launch launch{.code = sized.code, .block = sized.block};
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
    launch.grid[axis] = static_cast<std::uint32_t>(values(sized.grid[axis]));
  }
  for (const auto& [buffer, offset] : sized.pointers) {
    launch.pointers.push_back({buffer, values(offset)});
  }
  for (const Dim parameter : sized.parameters) {
    const std::int64_t value = values(parameter);
    launch.parameters.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  return launch;
}

}  // namespace

Work work_for(const FusedKernel& kernel, std::span<const std::int64_t> sizes) {
  SizeValues values;
  for (std::size_t i = 0; i < sizes.size(); ++i) values.set(step_symbol(i), sizes[i]);
  const auto variant = std::ranges::find_if(kernel.variants, [&](const KernelVariant& any) {
    return std::ranges::all_of(any.guards, [&](const Constraint& c) { return values.holds(c); });
  });
  ensure(variant != kernel.variants.end(), "some variant of a kernel suits every size");
  Work work{.workspace_bytes = values(variant->workspace_bytes)};
  for (const SizedLaunch& sized : variant->launches) {
    work.commands.emplace_back(launch_for(sized, values));
  }
  return work;
}

}  // namespace tenfold::gpu
