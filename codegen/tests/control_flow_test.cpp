#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "codegen/tests/compiled.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/error.h"
#include "tenfold/extension.h"

namespace tenfold::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Arguments = std::span<const Tensor>;
using Function = detail::TensorFunction;

// These are the ops under a trace, and plain C++ outside one.

bool is_tracing() { return active_interpreter() != nullptr; }

Tensors scan_over(const Function& step, Tensors carries, const Tensors& sequences,
                  std::int64_t length, bool reverse = false) {
  if (is_tracing()) return detail::scan(step, carries, sequences, {length, reverse});
  std::vector<Tensors> stacks;
  for (std::int64_t done = 0; done < length; ++done) {
    Tensors arguments = carries;
    for (const Tensor& x : sequences) arguments.push_back(x[reverse ? length - 1 - done : done]);
    const Tensors outputs = step(arguments);
    std::copy_n(outputs.begin(), carries.size(), carries.begin());
    stacks.resize(outputs.size() - carries.size());
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      stacks[i].insert(reverse ? stacks[i].begin() : stacks[i].end(), outputs[carries.size() + i]);
    }
  }
  for (const Tensors& slices : stacks) carries.push_back(stack(slices));
  return carries;
}

/// Counts down from `times`.
Tensors repeat(const Tensor& times, const Function& body, Tensors carries) {
  if (!is_tracing()) {
    for (auto left = times.item().integer(); left > 0; --left) carries = body(carries);
    return carries;
  }
  carries.push_back(times);
  carries = detail::while_loop([](Arguments x) { return Tensors{x.back() > 0}; },
                               [&](Arguments x) {
                                 Tensors next = body(x.first(x.size() - 1));
                                 next.push_back(x.back() - 1);
                                 return next;
                               },
                               carries);
  carries.pop_back();
  return carries;
}

Tensors choose(const Tensor& predicate, const Function& if_true, const Function& if_false,
               const Tensors& operands) {
  if (is_tracing()) return detail::cond(predicate, if_true, if_false, operands);
  return (predicate.item<bool>() ? if_true : if_false)(operands);
}

Tensor integer(std::int64_t value) { return full({}, value, int64); }
Tensors unchanged(Arguments x) { return {x.begin(), x.end()}; }

TEST(CompiledLoops, CarriesThatTradePlacesEndInTheirOwn) {
  const Function bodies[] = {
      [](Arguments x) { return Tensors{x[1], x[2], x[0]}; },
      [](Arguments x) { return Tensors{x[1], x[2], x[0] + x[2]}; },
      [](Arguments x) { return Tensors{x[1], x[2], flip(x[0]) + x[2]}; },
      [](Arguments x) { return Tensors{flip(x[0]) + x[2], x[2], x[2]}; },
      [](Arguments x) { return Tensors{x[0] + x[2], x[0] + x[2], flip(x[1])}; },
      [](Arguments x) { return Tensors{ones({16}), x[0], broadcast_to(x[1][3], {16})}; }};
  for (const Function& body : bodies) {
    for (const std::int64_t length : {0, 2, 3, 4, 5}) {
      expect_same_as_eager(
          [&](const Tensors& x) {
            const Tensors counted = repeat(x[3], body, {x[0] + x[1], x[1], x[1] + x[2]});
            return scan_over(body, counted, {}, length);
          },
          {small_numbers({16}), small_numbers({16}, float64, 1), small_numbers({16}, float64, 2),
           integer((length + 2) % 7)});
    }
  }
}

TEST(CompiledLoops, OperandsMayHaveAnyStrides) {
  for (const bool reverse : {false, true}) {
    expect_same_as_eager(
        [&](const Tensors& x) {
          const Tensor turned = flip(matrix_transpose(x[0][1]));
          const Tensor spread = broadcast_to(x[0][2][0], {5, 5});
          const auto step = [&](Arguments y) {
            return Tensors{y[0] + y[1] * turned + y[2] + spread, y[0], y[1], matmul(y[3], turned),
                           turned[1]};
          };
          return scan_over(
              step, {turned},
              {flip(x[0]), broadcast_to(x[0][0], {5, 5, 5}), permute_dims(x[0], {2, 0, 1})}, 5,
              reverse);
        },
        {small_numbers({5, 5, 5})});
  }
}

TEST(CompiledLoops, OneValueMayBeSeveralOperandsAndSeveralResults) {
  expect_same_as_eager(
      [](const Tensors& x) {
        const Tensor both = x[0] + x[0];
        const auto step = [&](Arguments y) {
          const Tensor next = y[0] + both;
          return Tensors{next, y[1] + y[0], next, next, y[0], full({2}, 7.0)};
        };
        Tensors results = scan_over(step, {both, both}, {}, 3);
        results.push_back(results[0]);
        return results;
      },
      {small_numbers({16})});
}

TEST(CompiledLoops, ArraysMayBeEmpty) {
  expect_same_as_eager(
      [](const Tensors& x) {
        const auto step = [](Arguments y) {
          return Tensors{y[0] + y[2], y[1] + sum(y[0]) + 1, y[2] * 2};
        };
        return scan_over(step, {x[0][0], zeros({})}, {x[0]}, 4, true);
      },
      {zeros({4, 0})});
  const Tensors none = jit([](const Tensors& x) {
    return detail::scan([](Arguments y) { return Tensors{y[0] + y[1], y[0]}; }, Tensors{x[0]},
                        Tensors{x[1]}, {});
  })(Tensors{ones({2}), ones({0, 2})});
  EXPECT_THAT(none[0].to_vector<double>(), ElementsAre(1, 1));
  EXPECT_EQ(none[1].shape(), (Shape{0, 2}));
}

TEST(CompiledLoops, ABubbleSortSwapsElementsOfItsCarry) {
  constexpr std::int64_t size = 300;
  const auto sort = jit([](const Tensor& unsorted) {
    const auto order_pair = [](Arguments x) {
      const Tensor left = take(x[1], x[0]);
      const Tensor right = take(x[1], x[0] + 1);
      const auto swapped = [&](Arguments y) {
        return Tensors{y[0].at({x[0]}).set(right).at({x[0] + 1}).set(left)};
      };
      return choose(right < left, swapped, unchanged, {x[1]});
    };
    const auto sweep = [&](Arguments x) {
      return detail::fori_loop(0, x[0], order_pair, x.subspan(1));
    };
    return detail::scan([&](Arguments x) { return sweep(Tensors{x[1], x[0]}); }, Tensors{unsorted},
                        Tensors{arange(size)}, {.reverse = true})[0];
  });
  const Tensor unsorted = small_numbers({size});
  std::vector<double> expected = unsorted.to_vector<double>();
  std::ranges::sort(expected);
  EXPECT_EQ(sort(unsorted).to_vector<double>(), expected);
  EXPECT_TRUE(same_bits(unsorted, small_numbers({size})));
}

TEST(CompiledLoops, LibraryStepsOfEverySizeRunInThem) {
  for (const std::int64_t side : {3, 70}) {
    expect_same_as_eager(
        [&](const Tensors& x) {
          const auto step = [&](Arguments y) {
            const Tensor product = remainder(matmul(y[0], matrix_transpose(x[0])), 5);
            const Tensor added = product.at({stack({y[1], y[1], y[1] * 0})}).add(y[0][0]);
            return Tensors{added.at({y[1], y[1]}).set(added[1][1]),
                           concat(Tensors(9, added[{Slice{}, Slice{0, 2}}]), 1)};
          };
          return scan_over(step, {x[0]}, {x[1]}, 4);
        },
        {small_numbers({side, side}), tensor({2, -1, 0, -3})});
  }
}

TEST(CompiledLoops, AnErrorInMidLoopLeavesTheFunctionUsable) {
  const auto total = jit([](const Tensor& table, const Tensor& indexes) {
    return scan_over([&](Arguments x) { return Tensors{x[0] + take(table, x[1])}; }, {zeros({})},
                     {indexes}, 3)[0];
  });
  EXPECT_THAT([&] { total(arange(4.0), tensor({1, 4, 2})); },
              testing::ThrowsMessage<IndexError>(HasSubstr("index 4")));
  EXPECT_THROW(total(arange(4.0), tensor({1, 2, -5})), IndexError);
  EXPECT_EQ(total(arange(4.0), tensor({1, -1, 2})).item<double>(), 6);
}

TEST(CompiledLoops, ThreadsRunOneAtOnce) {
  const auto fibonacci = jit([](const Tensor& n) {
    return repeat(n, [](Arguments x) { return Tensors{x[1], x[0] + x[1]}; },
                  {integer(0), integer(1)})[0];
  });
  std::vector<std::jthread> threads;
  for (const auto& [n, value] : {std::pair(10, 55), {21, 10946}, {30, 832040}}) {
    threads.emplace_back([&fibonacci, count = n, expected = value] {
      for (int i = 0; i < 2000; ++i)
        ASSERT_EQ(fibonacci(integer(count)).item<std::int64_t>(), expected);
    });
  }
}

TEST(CompiledLoops, AnExtensionOpGetsItsWorkspaceAndWritesStackedResults) {
  const Extension op(
      {.name = "test.reverse_and_sum",
       .shape =
           [](const ShapeContext& context) {
             return ResultSpecs{{context.operand_spec(0), {float64, {}}}, 4 * sizeof(double)};
           },
       .cpu =
           [](const CpuKernelContext& context) {
             const std::span<double> held = context.workspace<double>();
             std::copy_n(context.operand<double>(0).data(), 4, held.begin());
             std::ranges::reverse_copy(held, context.result<double>(0).data());
             *context.result<double>(1).data() = held[0] + held[1] + held[2] + held[3];
           },
       .contiguous = true});
  expect_same_as_eager(
      [&](const Tensors& x) {
        const auto step = [&](Arguments y) { return op({op({y[0] + y[1]})[0] + y[0]}); };
        return scan_over(step, {op({x[0][0]})[0]}, {x[0]}, 3);
      },
      {small_numbers({3, 4})});
}

/// A function of three matrices, which reads and updates them where `index` says.
Tensors random_body(unsigned seed, int depth, Arguments matrices, const Tensor& index) {
  std::minstd_rand random(seed);
  random.discard(3);
  Tensors values(matrices.begin(), matrices.end());
  const auto any = [&] { return values[random() % values.size()]; };
  for (int i = 0; i < 4; ++i) {
    const Tensors x = {any(), any(), any()};
    const auto nested = [&](const Tensor& at) -> Function {
      return [=, inner = random()](Arguments y) {
        return random_body(inner, depth - 1, y.first(3), y.size() > 3 ? y[3] : at);
      };
    };
    Tensors made;
    switch (random() % (depth > 0 ? 9 : 6)) {
      case 0: made = {x[0] + x[1]}; break;
      case 1: made = {matrix_transpose(x[0])}; break;
      case 2: made = {x[0].at({index}).add(x[1][1])}; break;
      case 3: made = {x[0].at({index}).set(x[0][0])}; break;
      case 4: made = {broadcast_to(x[0][index], x[0].shape())}; break;
      case 5: made = {x[0].at({Slice{}, index}).set(x[1][index])}; break;
      case 6: made = repeat(index, nested(index), x); break;
      case 7: made = scan_over(nested(index), x, {arange(3)}, 3, random() % 2 == 0); break;
      default: {
        const Function if_true = nested(index);
        made = choose(index > 1, if_true, random() % 2 == 0 ? nested(index) : unchanged, x);
      }
    }
    values.insert(values.end(), made.begin(), made.end());
  }
  return {values.back(), any(), any()};
}

TEST(CompiledLoops, RandomNestsAgreeWithPlainLoops) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    expect_same_as_eager(
        [&](const Tensors& x) {
          const auto step = [&](Arguments y) {
            Tensors next = random_body(seed, 1 + static_cast<int>(seed % 2), y.first(3), y[3]);
            next.push_back(y[seed % 3]);
            return next;
          };
          return scan_over(step, {x[0], x[0] + x[1], x[1]}, {x[2]}, 5);
        },
        {small_numbers({24, 24}, int64), small_numbers({24, 24}, int64, 1),
         astype(tensor({2, 0, 3, 1, 2}), int64)});
  }
}

TEST(ExplainLoops, ListsABodyOnceAndCountsEveryIteration) {
  const auto explained = [](std::int64_t length) {
    return explain(
        [&](const Tensor& x) {
          const auto inner = [](Arguments y) { return Tensors{y[0] * y[0]}; };
          const auto outer = [&](Arguments y) { return scan_over(inner, {y[0]}, {}, length); };
          return scan_over(outer, {x}, {}, 3)[0];
        },
        ones({1024}));
  };
  const Explanation explanation = explained(1000);
  std::vector<std::string> names;
  names.reserve(explanation.kernels.size());
  for (const KernelReport& kernel : explanation.kernels) names.push_back(kernel.name);
  EXPECT_THAT(names,
              ElementsAre("scan_0", "scan_0.body.scan_0", "scan_0.body.scan_0.body.fusion_0"));
  EXPECT_EQ(explanation.flops, 3 * 1000 * 1024);
  EXPECT_EQ(explanation.peak_bytes, 1024 * 8);
  EXPECT_EQ(explained(1000000).peak_bytes, 1024 * 8);
  EXPECT_THAT(to_string(explanation), HasSubstr("carries float64[1024] in place"));
}

}  // namespace
}  // namespace tenfold::tests
