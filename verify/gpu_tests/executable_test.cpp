#include <gmock/gmock.h>

#include <cstdint>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "tenfold/tenfold.h"

// After the public headers, whose local names would otherwise shadow its classes.
#include "runtime/src/gpu/replays.h"
#include "tenfold/detail/interrupts.h"
#include "verify/gpu_tests/gpu_test.h"

// Every value is a small integer, so the GPU must give exactly what the CPU does.

namespace tenfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Executables : public GpuTest {
 protected:
  void TearDown() override {
    EXPECT_EQ(gpu::replay_statistics().refused, start_.refused);
    GpuTest::TearDown();
  }

  std::int64_t replays() const { return gpu::replay_statistics().submitted - start_.submitted; }

 private:
  gpu::ReplayStatistics start_ = gpu::replay_statistics();
};

std::vector<double> values(const Tensor& x) { return x.to_vector<double>(); }

Tensor matrix(int seed) {
  std::vector<double> elements(40 * 40);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    elements[i] = static_cast<double>((i * i + seed * i + seed) % 5) - 2;
  }
  return tensor(elements, {40, 40});
}

Tensor layers(const Tensor& x, const Tensor& w) { return matmul(matmul(x, w) + x, w) - x; }

TEST_F(Executables, AProgramReplaysWithNewInputsAndKeepsEarlierResults) {
  const auto compiled = jit(layers);
  const Tensor w = matrix(0).to(cuda(0));
  std::vector<Tensor> inputs;
  std::vector<Tensor> results;
  results.reserve(10);
  for (int call = 0; call < 10; ++call) {
    results.push_back(compiled(inputs.emplace_back(matrix(call).to(cuda(0))), w));
  }
  for (int call = 0; call < 10; ++call) {
    EXPECT_EQ(values(results[call]), values(layers(matrix(call), matrix(0)))) << call;
  }
  EXPECT_GE(replays(), 4);
}

TEST_F(Executables, ASteadyCallIsOneLaunchOfAGraphAndNoWait) {
  const auto compiled = jit(layers);
  const Tensor x = matrix(1).to(cuda(0));
  for (int call = 0; call < 5; ++call) compiled(x, x);
  const standin::Counters before = standin_counters();
  const std::int64_t replayed = replays();
  const Tensor result = compiled(x, x);
  const standin::Counters after = standin_counters();
  EXPECT_EQ(replays(), replayed + 1);
  EXPECT_EQ(after.graph_launches - before.graph_launches, on_standin() ? 1 : 0);
  EXPECT_EQ(
      std::tie(after.launches, after.gemms, after.copies, after.waits, after.graph_updates),
      std::tie(before.launches, before.gemms, before.copies, before.waits, before.graph_updates));
  EXPECT_EQ(values(result), values(layers(matrix(1), matrix(1))));
}

TEST_F(Executables, ThreadsShareOneOnTheirOwnStreams) {
  const auto compiled = jit(layers);
  const Tensor w = matrix(0).to(cuda(0));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int number = 0; number < 4; ++number) {
    threads.emplace_back([&, number] {
      const RawStream stream;
      const StreamScope scope(stream.stream());
      const std::vector<double> expected = values(layers(matrix(number), matrix(0)));
      for (int call = 0; call < 8; ++call) {
        EXPECT_EQ(values(compiled(matrix(number).to(cuda(0)), w)), expected);
      }
    });
  }
}

TEST_F(Executables, NumbersFromTheHostAreNewAtEachCallAndShareOneUpload) {
  const auto compiled =
      jit([](const Tensor& x, const Tensor& a, const Tensor& b) { return x * a + b; });
  const Tensor x = tensor({1.0, 2.0}).to(cuda(0));
  for (const double a : {1.0, 2.0, 3.0}) {
    const std::int64_t copies = standin_counters().copies;
    const Tensor result = compiled(x, a, 10 * a);
    EXPECT_LE(standin_counters().copies, copies + 1);
    EXPECT_THAT(values(result), ElementsAre(11 * a, 12 * a));
  }
}

TEST_F(Executables, AResultMayBeAnArgumentOrAConstantOfEitherDevice) {
  const Tensor on_gpu = tensor({3.0, 4.0}).to(cuda(0));
  const Tensor on_cpu = tensor({5.0, 6.0});
  const auto compiled = jit([&](const Tensor& x) {
    const Tensor sum = x + on_gpu;
    return std::vector<Tensor>{x, on_gpu, on_cpu, sum, sum, sum.to(cpu()), on_cpu.to(cuda(0))};
  });
  const std::vector<Tensor> results = compiled(tensor({1.0, 2.0}).to(cuda(0)));
  const std::vector<std::pair<Device, std::vector<double>>> expected = {
      {cuda(0), {1, 2}}, {cuda(0), {3, 4}}, {cpu(), {5, 6}},  {cuda(0), {4, 6}},
      {cuda(0), {4, 6}}, {cpu(), {4, 6}},   {cuda(0), {5, 6}}};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(std::pair(results[i].device(), values(results[i])), expected[i]) << i;
  }
}

TEST_F(Executables, ALargeArgumentOfTheHostKeepsTheOrderOfItsAxes) {
  const auto compiled = jit(
      [](const Tensor& x, const Tensor& y) { return std::pair(x.to(cuda(0)) + y, x.to(cuda(0))); });
  const Tensor x = matrix_transpose(matrix(1));
  const auto [sum, moved] = compiled(x, matrix(2).to(cuda(0)));
  EXPECT_EQ(values(sum), values(x + matrix(2)));
  EXPECT_EQ(moved.device(), cuda(0));
  EXPECT_EQ(values(moved), values(x));
}

TEST_F(Executables, AnIndexErrorComesOutOfAReplay) {
  const auto compiled =
      jit([](const Tensor& x, const Tensor& rows) { return layers(take(x, rows, 0), x); });
  const Tensor x = matrix(1).to(cuda(0));
  const auto call = [&](std::int64_t row) { return compiled(x, tensor({row, row}).to(cuda(0))); };
  for (int i = 0; i < 3; ++i) call(1).to(cpu());
  const std::int64_t replayed = replays();
  call(40);
  EXPECT_EQ(replays(), replayed + 1);
  EXPECT_THAT([] { synchronize(); }, ThrowsMessage<IndexError>(HasSubstr("index 40")));
}

TEST_F(Executables, ALongScanReplaysInPiecesWithNoWait) {
  const auto running = [](const Tensor& xs) {
    const auto step = [](const std::pair<Tensor, Tensor>& carry, const Tensor& x) {
      return std::pair(std::pair(carry.second, carry.first + x), carry.first);
    };
    const Tensor start = zeros({2}, float64, xs.device());
    const auto [last, stacked] = scan(step, std::pair(start, start + 1), xs);
    return stacked + last.first - last.second;
  };
  const auto compiled = jit(running);
  const Tensor xs = reshape(arange(5002.0), {2501, 2});
  const Tensor on_gpu = xs.to(cuda(0));
  const std::vector<double> expected = values(running(xs));
  for (int call = 0; call < 3; ++call) EXPECT_EQ(values(compiled(on_gpu)), expected);
  const std::int64_t replayed = replays();
  const standin::Counters before = standin_counters();
  compiled(on_gpu);
  EXPECT_GE(replays(), replayed + 3);
  EXPECT_EQ(standin_counters().launches, before.launches);
  EXPECT_EQ(standin_counters().waits, before.waits);
}

TEST_F(Executables, AWhileLoopLeavesItsRingsInPlaceAfterAnyNumberOfTurns) {
  using Carry = std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor>;
  const auto rotate = [](const Tensor& turns, const Tensor& x) {
    return while_loop([&](const Carry& carry) { return std::get<0>(carry) < turns; },
                      [](const Carry& carry) {
                        const auto& [i, a, b, c, d] = carry;
                        return Carry(i + 1, b, c, a + sum(b), matrix_transpose(d) + d + 1);
                      },
                      Carry(turns * 0, x, x + 1, x + 2, x));
  };
  const auto compiled = jit(rotate);
  const Tensor x = tensor({1.0, 0.0, -1.0, 2.0}, {2, 2});
  for (int turns = 0; turns <= 9; ++turns) {
    const auto [i, a, b, c, d] = compiled(scalar(turns, int64, cuda(0)), x.to(cuda(0)));
    const Carry expected = rotate(scalar(turns), x);
    EXPECT_EQ(i.item<std::int64_t>(), turns);
    EXPECT_EQ(values(a), values(std::get<1>(expected))) << turns;
    EXPECT_EQ(values(b), values(std::get<2>(expected))) << turns;
    EXPECT_EQ(values(c), values(std::get<3>(expected))) << turns;
    EXPECT_EQ(values(d), values(std::get<4>(expected))) << turns;
  }
  EXPECT_GT(replays(), 20) << "the runs between the waits are graphs";
}

TEST_F(Executables, BranchesAndLoopsNest) {
  using Pair = std::pair<Tensor, Tensor>;
  const auto collatz_steps = [](const Tensor& starts) {
    const auto step = [](const Pair& carry) {
      const Tensor& n = carry.first;
      return Pair(cond(
                      n % 2 == 0, [](const Tensor& m) { return floor_divide(m, 2); },
                      [](const Tensor& m) { return 3 * m + 1; }, n),
                  carry.second + 1);
    };
    const auto count = [&](const Tensor& total, const Tensor& start) {
      const Tensor steps = while_loop([](const Pair& carry) { return carry.first > 1; }, step,
                                      Pair(start, start * 0))
                               .second;
      return Pair(total + steps, steps);
    };
    return scan(count, scalar(0, int64, starts.device()), starts);
  };
  const auto [total, steps] = jit(collatz_steps)(tensor<std::int64_t>({1, 6, 7, 27}).to(cuda(0)));
  EXPECT_THAT(steps.to_vector<std::int64_t>(), ElementsAre(0, 8, 16, 111));
  EXPECT_EQ(total.item<std::int64_t>(), 135);
}

TEST_F(Executables, AnExtensionsKernelRunsBetweenTheGraphsAroundIt) {
  const Extension copy_by_driver({
      .name = "test.copy",
      .shape = [](const ShapeContext&) { return ResultSpecs{{{float64, {40, 40}}}}; },
      .cuda =
          [](const CudaKernelContext& context) {
            const auto copy = reinterpret_cast<int (*)(void*, const void*, std::size_t, void*)>(
                driver_function("cuMemcpyDtoDAsync_v2"));
            EXPECT_EQ(copy(context.result(0).data(), context.operand(0).data(),
                           sizeof(double) * 40 * 40, context.stream()),
                      0);
          },
      .contiguous = true,
  });
  const auto compiled = jit([&](const Tensor& x, const Tensor& w) {
    return layers(copy_by_driver({layers(x, w)})[0], w);
  });
  const Tensor w = matrix(0);
  const RawStream stream;
  const StreamScope scope(stream.stream());
  for (int call = 0; call < 3; ++call) {
    EXPECT_EQ(values(compiled(matrix(call).to(cuda(0)), w.to(cuda(0)))),
              values(layers(layers(matrix(call), w), w)));
  }
  EXPECT_EQ(replays(), 4);
}

TEST_F(Executables, AnEndlessLoopCanBeInterrupted) {
  const auto compiled = jit([](const Tensor& x) {
    return while_loop([](const Tensor& y) { return y > 0; }, [](const Tensor& y) { return y + 1; },
                      x);
  });
  detail::set_interrupt_check([] { throw std::runtime_error("interrupted"); });
  EXPECT_THAT([&] { compiled(scalar(1.0, float64, cuda(0))); },
              ThrowsMessage<std::runtime_error>("interrupted"));
  detail::set_interrupt_check(nullptr);
  EXPECT_EQ(compiled(scalar(-1.0, float64, cuda(0))).item<double>(), -1);
}

}  // namespace
}  // namespace tenfold
