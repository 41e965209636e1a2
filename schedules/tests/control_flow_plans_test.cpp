#include <gtest/gtest.h>

#include <algorithm>
#include <variant>

#include "graph/src/passes/passes.h"
#include "graph/tests/made_calls.h"
#include "schedules/src/plan.h"

namespace tenfold::tests {
namespace {

constexpr std::int64_t size = 4000;
constexpr std::int64_t array_bytes = size * 8;

Program planned(const std::vector<Shape>& shapes, const TraceFunction& function) {
  return schedule(optimise(traced(shapes, function)), {}).program;
}

/// The copies of whole arrays that nested blocks make.
int large_copies(const Program& program) {
  int count = 0;
  for (const StepBlock& block : program.blocks) {
    for (const Step& step : block.steps) {
      const auto* const copy = std::get_if<CopyStep>(&step);
      count += static_cast<int>(copy != nullptr && copy->source.shape == Shape{size});
    }
  }
  return count;
}

std::vector<std::size_t> ring_sizes(const StepBlock& block) {
  std::vector<std::size_t> sizes;
  for (const Step& step : block.steps) {
    if (const auto* const loop = std::get_if<LoopStep>(&step)) {
      for (const Ring& ring : loop->rings) sizes.push_back(ring.size());
    }
  }
  return sizes;
}

Program loop_of(int carries, const TraceFunction& body, std::int64_t length = 10) {
  return planned(std::vector<Shape>(carries, {size}), [&](Arguments x) {
    return scanned({0, carries, length}, {x.begin(), x.end()}, body);
  });
}

TEST(LoopPlans, AnElementwiseBodyOverwritesItsCarry) {
  const Program program = loop_of(1, [](Arguments x) { return Tensors{x[0] * x[0]}; });
  EXPECT_EQ(ring_sizes(program), std::vector<std::size_t>{1});
  EXPECT_EQ(program.arena_bytes, 0);
  EXPECT_EQ(program.blocks[0].steps.size(), 1U);
}

TEST(LoopPlans, AStencilSwapsTwoBuffersHoweverLongItRuns) {
  for (const std::int64_t length : {2LL, 1LL << 40}) {
    const Program program =
        loop_of(1, [](Arguments x) { return Tensors{x[0] + roll(x[0], 1)}; }, length);
    EXPECT_EQ(ring_sizes(program), std::vector<std::size_t>{2});
    EXPECT_EQ(program.arena_bytes, array_bytes);
    EXPECT_EQ(large_copies(program), 0);
  }
}

TEST(LoopPlans, ALeapfrogHandsOnItsCarryWithNoCopyAndNoSpare) {
  const Program program =
      loop_of(2, [](Arguments x) { return Tensors{x[1], roll(x[1], 1) - x[0]}; });
  EXPECT_EQ(ring_sizes(program), std::vector<std::size_t>{2});
  EXPECT_EQ(program.arena_bytes, 0);
  EXPECT_EQ(large_copies(program), 0);
}

TEST(LoopPlans, AnUpdateOfOneElementNeedsNoSecondArray) {
  using Update = std::function<Tensor(const Tensor&, const Tensor&)>;
  const Update updates[] = {
      [](const Tensor& x, const Tensor& i) { return x.at({i}).set(x[0]); },
      [](const Tensor& x, const Tensor& i) {
        return x.at({i}).set(x[i + 1]).at({i + 1}).set(x[i]);
      },
      [](const Tensor& x, const Tensor& i) {
        const Tensor old = x[i];
        const Tensor changed = x.at({i}).add(1.0);
        return changed.at({i - 1}).set(old * changed[i + 1] + x[2]);
      },
      [](const Tensor& x, const Tensor& i) {
        return branched(
            i > 2, {x, i}, [](Arguments y) { return Tensors{y[0].at({y[1]}).set(1.0)}; },
            [](Arguments y) { return Tensors{y[0]}; })[0];
      },
      [](const Tensor& x, const Tensor& i) {
        return scanned({1, 1, 3}, {i, x},
                       [](Arguments y) { return Tensors{y[1].at({y[0]}).add(1.0)}; })[0];
      }};
  for (const Update& update : updates) {
    SCOPED_TRACE(&update - updates);
    const Program program = planned({{size}, {7}}, [&](Arguments x) {
      return scanned({0, 1, 7}, {x[0], x[1]},
                     [&](Arguments y) { return Tensors{update(y[0], astype(y[1], int64))}; });
    });
    EXPECT_EQ(ring_sizes(program), std::vector<std::size_t>{1});
    EXPECT_LT(program.arena_bytes.value(), array_bytes);
  }
}

TEST(LoopPlans, SlicesAreReadAndWrittenWhereTheyLie) {
  const Program program = planned({{size, 9}}, [](Arguments x) {
    return scanned({0, 0, 9, true}, {matrix_transpose(x[0])},
                   [](Arguments y) { return Tensors{exp(y[0])}; });
  });
  EXPECT_EQ(program.steps.size() + program.blocks[0].steps.size(), 2U);
  EXPECT_EQ(program.arena_bytes, 0);
}

TEST(LoopPlans, LoopsThatRunInTurnShareMemoryAndKernels) {
  const Plan plan = schedule(optimise(traced({size},
                                             [](Tensor x) {
                                               for (int i = 0; i < 5; ++i) {
                                                 x = scanned({0, 1, 4}, {x}, [](Arguments y) {
                                                   return Tensors{y[0] + roll(y[0], 1)};
                                                 })[0];
                                               }
                                               return x;
                                             })),
                             {});
  EXPECT_EQ(plan.kernels.size(), 1U);
  EXPECT_EQ(plan.program.arena_bytes, array_bytes);
}

TEST(LoopPlans, ASharedBodyIsPlannedOnce) {
  const CallRef call = shared_nest(20, {2});
  const Program program =
      planned({{2}}, [&](Arguments x) { return bind_call(call, Tensors{ones({}), x[0]}); });
  EXPECT_LT(program.blocks.size(), 20U * 30);
}

TEST(Recomputation, RunsLateSoThatLessIsHeld) {
  // Each of 6 segments makes 6 matrices on the way out, all of which the way back reads.
  const auto arena_bytes = [](bool again) {
    const auto segment = [](Arguments x) {
      Tensors made = {x[0]};
      for (int i = 0; i < 6; ++i) made.push_back(matmul(made.back(), made.back()));
      return made;
    };
    const Program program = planned({{100, 100}}, [&](Arguments x) {
      Tensors starts = {x[0]};
      for (int i = 0; i < 6; ++i) starts.push_back(segment(Tensors{starts.back()}).back());
      Tensor back = starts.back();
      for (int i = 5; i >= 0; --i) {
        const Tensors made = checkpointed(again, {starts[i]}, segment);
        for (int j = 5; j >= 0; --j) back = matmul(back, made[j]);
      }
      return Tensors{back};
    });
    return program.arena_bytes.value();
  };
  constexpr std::int64_t matrix_bytes = 100 * 100 * 8;
  EXPECT_GE(arena_bytes(false), 35 * matrix_bytes);
  EXPECT_LE(arena_bytes(true), 13 * matrix_bytes);
}

}  // namespace
}  // namespace tenfold::tests
