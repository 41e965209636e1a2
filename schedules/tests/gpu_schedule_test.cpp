#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>

#include "graph/src/passes/passes.h"
#include "graph/tests/traced.h"
#include "schedules/src/plan.h"

namespace tenfold::tests {
namespace {

using gpu::GpuKernel;
using gpu::Pass;

GpuKernel only_kernel(const Graph& graph) {
  const Plan plan = schedule(optimise(graph), gpu::Target{});
  EXPECT_EQ(plan.program.steps.size(), 1U);
  return plan.gpu_kernels.at(0);
}

GpuKernel only_kernel(const Shape& shape, const std::function<Tensor(const Tensor&)>& function,
                      DType dtype = float32) {
  return only_kernel(traced(shape, function, dtype));
}

/// The passes that run at some sizes, and the values of their numbers there.
struct Chosen {
  Chosen(const GpuKernel& kernel, const std::vector<std::int64_t>& at)
      : sizes(gpu::derive_sizes(kernel.derived, at)) {
    std::ranges::copy_if(kernel.passes, std::back_inserter(passes),
                         [&](const Pass& pass) { return sizes(pass.runs) != 0; });
  }

  SizeValues sizes;
  std::vector<Pass> passes;
};

std::int64_t threads(const Pass& pass) {
  return (pass.blocks() * pass.parts * pass.block_threads).value();
}

TEST(GpuSchedule, AMapMovesSixteenBytesAtATime) {
  for (const DType dtype : {float32, float64, complex64, complex128, int32}) {
    const GpuKernel kernel =
        only_kernel({1001, 1003}, [](const Tensor& x) { return x * x; }, dtype);
    ASSERT_EQ(kernel.passes.size(), 1U);
    EXPECT_EQ(kernel.passes[0].rows.lanes * itemsize(dtype), 16U);
    EXPECT_EQ(kernel.passes[0].rows.lane_step, 1);
    EXPECT_TRUE(can_overwrite(kernel, 0));
  }
}

TEST(GpuSchedule, RowsThatAreNotAlignedStillGiveAThreadSeveralElements) {
  const GpuKernel kernel = only_kernel(
      traced({{2000, 1001}, {1001}}, [](Arguments x) { return Tensors{x[0] + x[1]}; }, float32));
  EXPECT_EQ(kernel.passes.at(0).rows.lanes, 4);
  EXPECT_EQ(kernel.passes.at(0).rows.lane_step, gpu::warp_threads);
}

TEST(GpuSchedule, ANormalisationOfRowsIsOneLaunchThatKeepsThemInRegisters) {
  for (const Shape& shape : std::vector<Shape>{{2048, 1000}, {4, 70}, {100000, 10}, {512, 8192}}) {
    SCOPED_TRACE(to_string(shape));
    for (const GpuKernel& kernel :
         {only_kernel(shape, [](const Tensor& x) { return softmax(x); }),
          only_kernel(shape, [](const Tensor& x) { return layer_norm(x); })}) {
      ASSERT_EQ(kernel.passes.size(), 1U) << to_string(kernel);
      const Pass& pass = kernel.passes[0];
      EXPECT_GT(pass.team.value(), 1);
      EXPECT_EQ(pass.team_stride, 1);
      EXPECT_TRUE(std::ranges::all_of(pass.sweeps, &gpu::Sweep::keeps)) << to_string(kernel);
      EXPECT_FALSE(can_overwrite(kernel, 0));
    }
  }
}

TEST(GpuSchedule, NeighbouringThreadsReduceNeighbouringColumns) {
  const GpuKernel kernel = only_kernel({4096, 8192}, [](const Tensor& x) { return sum(x * x, 0); });
  EXPECT_EQ(kernel.passes.at(0).team_stride, gpu::warp_threads);
  EXPECT_EQ(kernel.passes.at(0).rows.lanes, 4);
  EXPECT_GE(threads(kernel.passes.at(0)), 132 * 512);
}

TEST(GpuSchedule, FewResultsTakeTwoLaunchesOfWhichTheFirstFillsTheGpu) {
  const auto squares = [](const Tensor& x) { return sum(x * x, 0); };
  const auto normalised = [](const Tensor& x) { return x / sum(x, 0); };
  for (const Shape& shape : std::vector<Shape>{{1 << 24}, {1 << 22, 3}, {1 << 16, 256}}) {
    for (const GpuKernel& kernel : {only_kernel(shape, squares), only_kernel(shape, normalised)}) {
      ASSERT_EQ(kernel.passes.size(), 2U) << to_string(kernel);
      EXPECT_GE(threads(kernel.passes[0]), 132 * 512) << to_string(kernel);
      EXPECT_GT(kernel.workspace_bytes.value(), 0);
    }
    EXPECT_GE(threads(only_kernel(shape, normalised).passes.at(1)), 132 * 512);
  }
}

TEST(GpuSchedule, LongRowsUnderAnotherReductionGetTeamsOfTheirOwn) {
  const GpuKernel kernel =
      only_kernel({4096, 4096}, [](const Tensor& x) { return sum(sqrt(sum(x * x, 1))); });
  ASSERT_EQ(kernel.passes.size(), 2U) << to_string(kernel);
  EXPECT_GE(kernel.passes[0].team.value(), gpu::warp_threads);
  EXPECT_GE(threads(kernel.passes[0]), 132 * 1024);
}

TEST(GpuSchedule, HugeArraysFuseWithWideIndexes) {
  const auto rows = [](const Tensor& x) { return softmax(x); };
  EXPECT_FALSE(only_kernel({1 << 19, 1024}, rows).wide);
  EXPECT_TRUE(only_kernel({1 << 23, 1024}, rows).wide);
  const auto picked = [](const Tensor& x) {
    return dynamic_slice(x, {astype(x[0], int32)}, {100}) * 2;
  };
  EXPECT_TRUE(only_kernel({std::int64_t{1} << 32}, picked).wide);
}

TEST(GpuSchedule, PairwiseSumsStoreNoPairs) {
  const GpuKernel kernel = only_kernel({100000, 16}, [](const Tensor& x) {
    const Tensor gap = expand_dims(x, 1) - expand_dims(x, 0);
    return sum(exp(-sum(gap * gap, -1)));
  });
  EXPECT_LT(kernel.workspace_bytes.value(), 1 << 20) << to_string(kernel);
}

TEST(GpuSchedule, ATileOverwritesNoInputSoThatItsLoadsCanAllComeFirst) {
  const GpuKernel kernel = only_kernel(traced(
      {{1000, 1000}, {1000, 1000}},
      [](Arguments x) { return Tensors{x[0] + matrix_transpose(x[1])}; }, float32));
  ASSERT_TRUE(kernel.passes.at(0).tile);
  EXPECT_FALSE(can_overwrite(kernel, 0));
  EXPECT_FALSE(can_overwrite(kernel, 1));
}

TEST(GpuSchedule, ATransposeGoesThroughTilesThatFitSharedMemory) {
  for (const DType dtype : {float32, complex128}) {
    for (const int extent : {40, 1000}) {
      const GpuKernel kernel = only_kernel(
          {extent, extent}, [](const Tensor& x) { return x + matrix_transpose(x); }, dtype);
      const gpu::Tile tile = kernel.passes.at(0).tile.value_or(gpu::Tile{});
      EXPECT_EQ(tile.staged.size(), 1U);
      EXPECT_EQ(tile.read_extent, extent == 40 ? 40 : 32);
      EXPECT_LE(itemsize(dtype) * tile.pitch() * tile.write_extent, 48U << 10U);
      EXPECT_FALSE(can_overwrite(kernel, 0));
    }
  }
}

TEST(GpuSchedule, SymbolicSizesGiveTheLaunchesOfStaticOnes) {
  const std::vector<std::function<Tensor(const Tensor&)>> functions = {
      [](const Tensor& x) { return softmax(x); }, [](const Tensor& x) { return sum(x * x, 0); },
      [](const Tensor& x) { return sum(x * x, 1); }};
  for (const auto& function : functions) {
    const GpuKernel any = only_kernel({symbol("n"), symbol("m")}, function);
    for (const Shape& shape : std::vector<Shape>{{8192, 4096}, {1 << 20, 48}, {48, 1 << 20}}) {
      const GpuKernel fixed = only_kernel(shape, function);
      SCOPED_TRACE(to_string(any) + to_string(fixed));
      // A kernel's symbols are numbered as its loops are.
      const Chosen chosen(any, {fixed.kernel.extents[0].value(), fixed.kernel.extents[1].value()});
      ASSERT_EQ(chosen.passes.size(), fixed.passes.size());
      const Pass& pass = chosen.passes[0];
      for (const auto number : {&Pass::team, &Pass::parts, &Pass::block_threads})
        EXPECT_EQ(chosen.sizes(pass.*number), fixed.passes[0].*number);
      // A team of one has no stride.
      if (fixed.passes[0].team != 1) {
        EXPECT_EQ(chosen.sizes(pass.team_stride), fixed.passes[0].team_stride);
      }
      EXPECT_EQ(pass.kept, fixed.passes[0].kept);
    }
  }
}

TEST(GpuSchedule, ASymbolicBatchOfShortRowsIsOneLaunchWithAStaticTeam) {
  const GpuKernel kernel =
      only_kernel({symbol("n"), 1000}, [](const Tensor& x) { return softmax(x); });
  ASSERT_EQ(kernel.passes.size(), 1U) << to_string(kernel);
  EXPECT_EQ(kernel.passes[0].team, gpu::warp_threads);
  EXPECT_FALSE(kernel.passes[0].kept.empty());
}

TEST(GpuSchedule, SymbolicPairsAreStoredOnlyWhileTheyAreFew) {
  const Plan plan = schedule(optimise(traced({symbol("n"), symbol("d")},
                                             [](const Tensor& x) {
                                               const Tensor gap =
                                                   expand_dims(x, 1) - expand_dims(x, 0);
                                               return sum(exp(-sum(gap * gap, -1)));
                                             })),
                             gpu::Target{});
  const GpuKernel& kernel = plan.gpu_kernels.at(0);
  const auto workspace_at = [&](std::int64_t points) {
    std::vector<std::int64_t> at;
    for (const Dim size : std::get<KernelStep>(plan.program.steps.at(0)).sizes)
      at.push_back(size == symbol("n") ? points : 500);
    return Chosen(kernel, at).sizes(kernel.workspace_bytes);
  };
  EXPECT_GE(workspace_at(1000), 8'000'000) << to_string(kernel);
  EXPECT_LT(workspace_at(100'000), 1 << 20) << to_string(kernel);
  const SizeValues many({{"n", 100'000}, {"d", 500}});
  for (const Constraint& guard : plan.program.guards) EXPECT_TRUE(many.holds(guard)) << guard.left;
}

}  // namespace
}  // namespace tenfold::tests
