// Each kind of loop nest that the scheduler can choose, on data whose results are exact.

#include <sys/mman.h>
#include <unistd.h>

#include "codegen/tests/compiled.h"

namespace tenfold::tests {
namespace {

TEST(KernelShapes, ElementwiseCoversEveryTail) {
  for (const int n : {1, 3, 8, 17, 65, 8191, 100003}) {
    expect_same_as_eager([](const Tensors& x) { return Tensors{x[0] * x[1] - 3, x[0] < x[1]}; },
                         {small_numbers({n}, float32), small_numbers({n}, float32, 1)});
  }
}

TEST(KernelShapes, ReductionsAlongEachAxisAgreeWithEager) {
  for (const Shape& shape :
       std::vector<Shape>{{9, 11}, {300, 1001}, {70001, 3}, {3, 70001}, {1031, 67}}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          return Tensors{sum(x[0], 0), max(x[0] * x[1], 0), sum(x[0] * x[1], 1), argmin(x[0], 1),
                         sum(x[1])};
        },
        {small_numbers(shape), small_numbers(shape, float64, 1)});
  }
}

TEST(KernelShapes, ReductionsOverAxesThatDoNotMergeAgreeWithEager) {
  for (const DType dtype : {int32, complex64}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          const Tensor inner = x[0][{Slice{}, Slice{1, {}}, Slice{2, {}}}];
          return Tensors{sum(inner), sum(inner, {0, 2}), sum(inner, 1), any(inner == 4, {0, 1})};
        },
        {small_numbers({5, 203, 187}, dtype)});
  }
}

TEST(KernelShapes, ReductionsBroadcastBack) {
  for (const Shape& shape : std::vector<Shape>{{257, 130}, {20000, 5}, {2, 90001}, {300, 20000}}) {
    for (const int axis : {0, 1}) {
      expect_same_as_eager(
          [&](const Tensors& x) {
            // The quotient is costly enough to be kept between the stages that use it.
            const Tensor shifted = floor_divide(x[0] - max(x[0], axis, {.keepdims = true}), 2.0);
            const Tensor total = sum(shifted, axis, {.keepdims = true});
            return Tensors{shifted * total, total};
          },
          {small_numbers(shape)});
    }
  }
}

TEST(KernelShapes, ReductionsInsideReductionsAgreeWithEager) {
  for (const auto& [rows, columns, width] :
       {std::tuple(301, 403, 19), std::tuple(3, 90001, 9), std::tuple(70001, 5, 40)}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          const Tensor gap = expand_dims(x[0], 1) - x[1];
          return Tensors{sum(abs(sum(gap * gap, -1) - 100))};
        },
        {small_numbers({rows, width}), small_numbers({columns, width}, float64, 1)});
    expect_same_as_eager(
        [](const Tensors& x) { return Tensors{min(sum(abs(expand_dims(x[0], 1) - x[1]), -1), 1)}; },
        {small_numbers({rows, width}), small_numbers({columns, width}, float64, 1)});
  }
}

TEST(KernelShapes, ReductionsOfBroadcastsAndCountersAgreeWithEager) {
  expect_same_as_eager(
      [](const Tensors& x) {
        const Tensor wide = broadcast_to(x[0], {1000, 40});
        return Tensors{sum(wide, 0), max(wide, 0), sum(wide),
                       max(x[0][0] / iota({3, 3}, 1, float64), 1)};
      },
      {small_numbers({40})});
}

TEST(KernelShapes, ComplexProductsReadBothOldParts) {
  // i^n goes round four values.
  const auto product = jit([](const Tensor& x) { return prod(x, 0); });
  for (const Shape& shape : std::vector<Shape>{{35}, {1203}, {67, 6}, {70003, 4}}) {
    const Tensor result = product(full(shape, std::complex(0.0, 1.0)));
    EXPECT_TRUE(all(result == std::complex(0.0, -1.0)).item<bool>()) << result;
  }
}

TEST(KernelShapes, TransposesAndReshapesAgreeWithEager) {
  for (const DType dtype : {float32, complex128}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          const Tensor turned = permute_dims(x[0], {2, 1, 0});
          return Tensors{turned + x[0], reshape(turned, {70 * 3, 70}) * reshape(x[0], {70 * 3, 70}),
                         reshape(turned, {100, 147}) + 1, diagonal(x[0], {.axis2 = 2}) - 1,
                         flip(x[0]) * 2};
        },
        {small_numbers({70, 3, 70}, dtype)});
  }
}

TEST(KernelShapes, EdgesOfPadsAndRollsAgreeWithEager) {
  for (const Shape& shape : std::vector<Shape>{{5, 6}, {301, 203}}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          const Tensor p = pad(x[0], {{1, 1}, {1, 1}}, {.value = 7});
          const Slice middle{1, -1};
          return Tensors{p[{Slice{2, {}}, middle}] + p[{middle, Slice{0, -2}}] - 4 * x[0],
                         sum(roll(x[0], -1, 1) * roll(x[0], 2, 0), 1),
                         pad(x[0], {{2, 0, 1}, {0, 3, 2}}) + 1, concat({x[0], -x[0], x[0]}) * 2,
                         tril(x[0], 1)};
        },
        {small_numbers(shape)});
  }
}

TEST(KernelShapes, GathersFuseWithTheirReaders) {
  expect_same_as_eager(
      [](const Tensors& x) {
        return Tensors{take(x[0], x[1], 0) * 2, sum(take(x[0], x[1], 1), 1),
                       dynamic_slice(x[0], {x[1][0] * 100, x[1][1]}, {7, 33}) + 1,
                       x[0].at({x[1]}).add(x[0][0]) + 1};
      },
      {small_numbers({50, 41}), small_numbers({301}, int64)});
}

TEST(KernelShapes, ArgumentsOfAnyLayoutAgreeWithEager) {
  const Tensor x = small_numbers({40, 6, 30});
  for (const Tensor& view :
       {permute_dims(x, {2, 0, 1}), flip(x), x[Slice{1, {}, 3}], broadcast_to(x[0], {4, 6, 30})}) {
    expect_same_as_eager([](const Tensors& v) { return Tensors{v[0], v[0] + 1, sum(v[0], 0)}; },
                         {view});
  }
}

TEST(KernelShapes, MoreLayoutsThanVariantsStillWork) {
  const auto twice = jit([](const Tensor& x) { return x * 2; });
  const Tensor x = small_numbers({3, 3, 3, 3});
  AxisList order{0, 1, 2, 3};
  while (std::next_permutation(order.begin(), order.end())) {
    EXPECT_TRUE(same_bits(twice(permute_dims(x, order)), permute_dims(x + x, order)));
  }
}

TEST(KernelShapes, InPlaceStepsGiveTheSameValues) {
  for (const int n : {64, 67}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          const Tensor y = matmul(matmul(x[0], x[0]) * 2 + 1, x[0]);
          return Tensors{y - max(y, 1, {.keepdims = true})};
        },
        {small_numbers({n, n})});
  }
}

TEST(KernelShapes, FourteenAxesAgreeWithEager) {
  AxisList reversed;
  for (int axis = 13; axis >= 0; --axis) reversed.push_back(axis);
  expect_same_as_eager(
      [&](const Tensors& x) {
        return Tensors{x[0] + permute_dims(x[0], reversed), sum(x[0] * 2, {0, 2, 4, 6, 9, 13})};
      },
      {small_numbers(Shape::filled(14, 2))});
}

TEST(KernelShapes, NothingIsReadOutsideAnUnalignedArgument) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* const pages =
      static_cast<char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
  const std::span<float> floats(reinterpret_cast<float*>(pages + page), page / sizeof(float));
  std::ranges::fill(floats, 1);
  for (const float* first : {floats.data(), floats.data() + floats.size() - 111}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          return Tensors{x[0] + 1,  sum(x[0], 0),           sum(x[0], 1),
                         sum(x[0]), x[0][{Slice{}, 2}] * 2, flip(x[0]) - roll(x[0], 1, 0)};
        },
        {borrow(first, {37, 3})});
  }
  for (const std::int64_t width : {2, 3, 7, 10, 24, 64}) {
    const std::int64_t rows = std::ssize(floats) / width;
    for (const float* first : {floats.data(), floats.data() + floats.size() - rows * width}) {
      expect_same_as_eager(
          [](const Tensors& x) {
            return Tensors{roll(x[0], 1, 1) - roll(x[0], -1, 1), matrix_transpose(x[0]) + 1,
                           x[0] - max(x[0], 1, {.keepdims = true})};
          },
          {borrow(first, {rows, width})});
    }
  }
  munmap(pages, 3 * page);
}

}  // namespace
}  // namespace tenfold::tests
