#include "runtime/src/gpu/fused_kernel.h"

#include <bit>
#include <limits>

#include "runtime/src/core/fail.h"
#include "runtime/src/executable/program.h"

namespace tenfold::gpu {
namespace {

void append(std::string& bytes, std::uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// Granlund and Montgomery, "Division by invariant integers using multiplication", section 4. The
// top bit of a multiplier is always set, and is left out.
void append_reciprocal(std::string& bytes, std::uint64_t divisor) {
  __extension__ using Wide = unsigned __int128;
  const auto shift = static_cast<unsigned>(std::bit_width(divisor - 1));
  const auto fraction =
      static_cast<std::uint64_t>((((Wide{1} << shift) - divisor) << 64) / divisor);
  append(bytes, divisor);
  append(bytes, shift);
  append(bytes, (fraction >> 32) + 1);
  append(bytes, fraction + 1);
}

Launch launch_for(const SizedLaunch& sized, const SizeValues& values) {
  constexpr std::int64_t most_blocks = std::numeric_limits<std::int32_t>::max();
  if (values(sized.grid[0]) > most_blocks) {
    fail<ShapeError>(
        "jit: these sizes are too large for a GPU: a kernel needs {} blocks, and a grid has at "
        "most {}",
        values(sized.grid[0]), most_blocks);
  }
  const auto count = [&](Dim size) { return static_cast<std::uint32_t>(values(size)); };
  Launch launch{.code = sized.code,
                .grid = {count(sized.grid[0]), count(sized.grid[1]), 1},
                .block = {count(sized.threads), 1, 1}};
  for (const auto& [buffer, offset] : sized.pointers) {
    launch.pointers.push_back({buffer, values(offset)});
  }
  for (const Dim number : sized.numbers) append(launch.parameters, values(number));
  for (const Dim divisor : sized.divisors) {
    ensure(values(divisor) > 0, "a kernel divides by no size below 1");
    append_reciprocal(launch.parameters, values(divisor));
  }
  return launch;
}

}  // namespace

SizeValues derive_sizes(std::span<const DerivedSize> derived, std::span<const std::int64_t> sizes) {
  SizeValues values;
  for (std::size_t i = 0; i < sizes.size(); ++i) values.set(step_symbol(i), sizes[i]);
  for (std::size_t i = 0; i < derived.size(); ++i) {
    const auto value = static_cast<std::uint64_t>(values(derived[i].size));
    values.set(derived_symbol(i),
               static_cast<std::int64_t>(derived[i].rounds_up ? std::bit_ceil(value) : value));
  }
  return values;
}

Work work_for(const FusedKernel& kernel, std::span<const std::int64_t> sizes) {
  const SizeValues values = derive_sizes(kernel.derived, sizes);
  Work work{.workspace_bytes = values(kernel.workspace_bytes)};
  for (const SizedLaunch& sized : kernel.launches) {
    if (values(sized.runs) != 0) work.commands.emplace_back(launch_for(sized, values));
  }
  return work;
}

}  // namespace tenfold::gpu
