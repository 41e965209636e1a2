#include <gmock/gmock.h>

#include <cstdint>
#include <tuple>
#include <vector>

#include "tenfold/tenfold.h"

// After the public headers, whose local names would otherwise shadow its classes.
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/gpu/replays.h"
#include "verify/gpu_tests/gpu_test.h"

// Every value is a small integer, so the GPU must give exactly what the CPU does.

namespace tenfold {
namespace {

using SymbolicExecutables = GpuTest;

Spec rows() { return {float64, {symbol("n"), 3}, cuda(0)}; }

Tensor counting(std::int64_t count) {
  return reshape(astype(arange(3 * count), float64), {count, 3});
}

std::vector<double> values(const Tensor& x) { return x.to_vector<double>(); }

/// The tests own these tensors, so they may write to them.
OutputBuffer memory_of(const Tensor& x) {
  return {TensorImpl::of(x).data, static_cast<std::size_t>(x.size()), x.dtype()};
}

InputBuffer contents_of(const Tensor& x) {
  const auto [data, size, dtype] = memory_of(x);
  return {data, size, dtype};
}

Tensor layers(const Tensor& x) { return matmul(x + 1, matmul(matrix_transpose(x), x) - 2) - x; }

TEST_F(SymbolicExecutables, RunOnTheCallersBuffersAtEachSizeOfTheWorkspace) {
  const auto function = [](const Tensor& x) { return std::tuple(layers(x), sum(x * x, 0), x); };
  const Executable executable = compile(function, rows());
  Workspace workspace(executable, {{"n", 2}});
  for (const std::int64_t n : {2, 0, 1, 300}) {
    workspace.resize({{"n", n}});
    const Tensor x = counting(n).to(cuda(0));
    const Tensor first = counting(n).to(cuda(0));
    const Tensor totals = counting(1).to(cuda(0));
    const Tensor same = (-counting(n)).to(cuda(0));
    executable.run({contents_of(x)}, {memory_of(first), memory_of(totals), memory_of(same)},
                   workspace);
    const auto expected = function(counting(n));
    EXPECT_EQ(values(first), values(std::get<0>(expected))) << n;
    EXPECT_EQ(values(totals), values(std::get<1>(expected))) << n;
    EXPECT_EQ(values(same), values(counting(n))) << n;
  }
}

TEST_F(SymbolicExecutables, ADonatedBufferMayBeTheOutputWhetherOrNotAKernelCanOverwriteIt) {
  for (const bool reverses : {false, true}) {
    const auto function = [&](const Tensor& x) { return (reverses ? flip(x) : x) * 2 + x; };
    const Executable executable = compile(function, rows(), CompileOptions{.donate_argnums = {0}});
    for (const std::int64_t n : {1, 700}) {
      Workspace workspace(executable, {{"n", n}});
      const Tensor x = counting(n).to(cuda(0));
      executable.run({contents_of(x)}, {memory_of(x)}, workspace);
      EXPECT_EQ(values(x), values(function(counting(n)))) << n;
    }
  }
}

TEST_F(SymbolicExecutables, TheHostsMemoryAndAWrongSizeAreRefusedBeforeAnythingIsWritten) {
  const Executable executable = compile([](const Tensor& x) { return x + 1; }, rows());
  Workspace workspace(executable, {{"n", 2}});
  const Tensor output = counting(2).to(cuda(0));
  const Tensor longer = counting(3).to(cuda(0));
  const std::vector<double> on_host(6);
  EXPECT_THROW(executable.run({on_host}, {memory_of(output)}, workspace), Error);
  EXPECT_THROW(executable.run({contents_of(longer)}, {memory_of(output)}, workspace), ShapeError);
  EXPECT_EQ(values(output), values(counting(2)));
}

TEST_F(SymbolicExecutables, EachSizeThatRecursHasGraphsOfItsOwn) {
  const auto compiled = compile(layers, rows());
  const gpu::ReplayStatistics before = gpu::replay_statistics();
  for (int round = 0; round < 4; ++round) {
    for (const std::int64_t n : {5, 64, 9}) {
      EXPECT_EQ(values(compiled(counting(n).to(cuda(0)))), values(layers(counting(n)))) << n;
    }
  }
  const gpu::ReplayStatistics after = gpu::replay_statistics();
  EXPECT_EQ(after.submitted - before.submitted, 9);
  EXPECT_EQ(after.refused, before.refused);
}

TEST_F(SymbolicExecutables, ASizeThatIsDroppedStillRunsWhatWasQueued) {
  const auto compiled = compile(layers, rows());
  const Tensor x = counting(7).to(cuda(0));
  compiled(x);
  const Tensor replayed = compiled(x);
  const std::int64_t tasks = gpu::replay_statistics().tasks;
  clear_cache(Cache::Specialisations);
  EXPECT_LT(gpu::replay_statistics().tasks, tasks);
  EXPECT_EQ(values(replayed), values(layers(counting(7))));
}

}  // namespace
}  // namespace tenfold
