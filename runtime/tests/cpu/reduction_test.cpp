#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/src/cpu/kernels.h"
#include "runtime/tests/cpu/test_array.h"

namespace tenfold::kernel_tests {
namespace {

constexpr long double inf = std::numeric_limits<long double>::infinity();
constexpr long double nan = std::numeric_limits<long double>::quiet_NaN();

Shape without(const Shape& shape, const AxisList& axes) {
  Shape rest;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!axes.contains(axis)) rest.push_back(shape[axis]);
  }
  return rest;
}

/// The elements that go into each result, in row-major order.
std::vector<Numbers> lines_of(const Array& x, const AxisList& axes) {
  const Numbers values = x.values();
  std::vector<Numbers> lines(size_of(without(x.shape(), axes)));
  std::vector<std::int64_t> weights(x.shape().size());
  for (std::int64_t axis = std::ssize(weights) - 1, weight = 1; axis >= 0; --axis) {
    if (axes.contains(static_cast<int>(axis))) continue;
    weights[axis] = weight;
    weight *= x.shape()[axis].value();
  }
  std::size_t next = 0;
  for_each_position(x.shape(), [&](const Position& position) {
    const Number value = values[next++];
    lines[std::inner_product(weights.begin(), weights.end(), position.begin(), std::int64_t{0})]
        .push_back(x.dtype() == bool_ ? Number(value != 0.0L) : value);
  });
  return lines;
}

Number combine(Op op, Number a, Number b) {
  if (op == Op::Sum) return a + b;
  if (op == Op::Prod) return a * b;
  return op == Op::Max || op == Op::Any ? std::max(a.real(), b.real())
                                        : std::min(a.real(), b.real());
}

Array reduce(Op op, const Array& x, const AxisList& axes) {
  return run(op, AxesAttributes{axes}, {&x}, x.dtype(), without(x.shape(), axes));
}

::testing::AssertionResult reduces_rightly(Op op, const Array& x, const AxisList& axes) {
  Numbers expected;
  for (const Numbers& line : lines_of(x, axes)) {
    expected.push_back(std::accumulate(line.begin() + 1, line.end(), line[0],
                                       [&](Number a, Number b) { return combine(op, a, b); }));
  }
  return has_values(reduce(op, x, axes), expected)
         << ": " << info(op).name << " of " << x.description() << " over "
         << ::testing::PrintToString(axes);
}

/// Values for which leaving out or repeating any one is likely to show.
Array sample_for(Op op, DType dtype, const Shape& shape, Random& random) {
  Array x = random.array(dtype, shape, op == Op::Sum ? 9 : 1000000);
  if (op != Op::Prod && dtype != bool_) return x;
  Numbers values(size_of(shape));
  const int odds = static_cast<int>(random.pick({2, 20, 2000}));
  for (Number& value : values) {
    if (dtype == bool_) {
      value =
          random.one_in(odds) == (op == Op::Any || op == Op::Max) ? random.pick({1, 2, 128}) : 0;
    } else {
      value = is_complex(dtype) && random.one_in(2) ? Number(0, 1) : Number(random.pick({-1, 1}));
    }
  }
  x.assign(values);
  return x;
}

TEST(ReductionKernel, MatchesPlainLoopsOverAnyAxesAndStrides) {
  Random random;
  const Op ops[] = {Op::Sum, Op::Sum, Op::Sum, Op::Prod, Op::Max, Op::Min, Op::Any, Op::All};
  for (int trial = 0; trial < 2500; ++trial) {
    const Op op = ops[random.between(0, 7)];
    const DType dtype = all_dtypes[random.between(0, 6)];
    if (!accepts(op, dtype)) continue;
    const int rank = trial % 5;
    AxisList axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (random.one_in(2)) axes.push_back(axis);
    }
    const Shape shape = random.shape(rank, random.one_in(40) ? 150000 : 3000);
    ASSERT_TRUE(reduces_rightly(op, sample_for(op, dtype, shape, random), axes));
  }
}

TEST(ReductionKernel, RowsOfEveryShortLengthAreRight) {
  Random random;
  for (int length = 1; length <= 140; ++length) {
    const Shape shape = {3, length};
    for (const DType dtype : {int32, float64, complex64}) {
      const Array x = random.array(dtype, shape, dense_strides(shape), 99);
      ASSERT_TRUE(reduces_rightly(Op::Sum, x, {1}));
      ASSERT_TRUE(
          reduces_rightly(Op::Sum, random.array(dtype, {length, 3}, Strides{3, 1}, 99), {0}));
    }
  }
}

TEST(ReductionKernel, LongSumsIntoFewResultsAreRight) {
  Random random;
  const std::vector<std::pair<Shape, AxisList>> cases = {
      {{100003}, {0}},     {{3, 50021}, {1}},      {{50021, 3}, {0}},      {{301, 700}, {0}},
      {{5, 9001, 3}, {1}}, {{70, 3, 900}, {0, 2}}, {{9001, 3, 4}, {0, 2}}, {{2, 40000, 2}, {0, 2}}};
  for (const auto& [shape, axes] : cases) {
    EXPECT_TRUE(
        reduces_rightly(Op::Sum, random.array(float64, shape, dense_strides(shape), 99), axes));
  }
}

TEST(ReductionKernel, AnEmptyAxisGivesTheIdentity) {
  for (const DType dtype : number_dtypes) {
    EXPECT_TRUE(has_exactly(reduce(Op::Sum, Array(dtype, {2, 0}), {1}), {0, 0}));
    EXPECT_TRUE(has_exactly(reduce(Op::Prod, Array(dtype, {0, 2}), {0}), {1, 1}));
  }
  EXPECT_TRUE(has_exactly(reduce(Op::Any, Array(bool_, {0}), {0}), {0}));
  EXPECT_TRUE(has_exactly(reduce(Op::All, Array(bool_, {0}), {0}), {1}));
}

TEST(ReductionKernel, SumsStartFromPositiveZero) {
  for (const int length : {1, 3, 7, 200, 5000}) {
    const Array x(float32, {length, 2}, Numbers(2 * length, -0.0L));
    EXPECT_TRUE(has_exactly(reduce(Op::Sum, x, {0, 1}), {0}));
    EXPECT_TRUE(has_exactly(reduce(Op::Sum, x, {0}), {0, 0}));
    EXPECT_TRUE(has_exactly(reduce(Op::Sum, x, {1}), Numbers(length, 0)));
    EXPECT_TRUE(has_exactly(reduce(Op::Sum, x, {}), Numbers(2 * length, 0)));
  }
}

TEST(ReductionKernel, OneNanOrZeroDecidesAnExtremumWhereverItLies) {
  constexpr int length = 150;
  const auto on_diagonal = [](DType dtype, long double special, long double rest) {
    Numbers values(length * length, rest);
    for (int i = 0; i < length; ++i) values[i * (length + 1)] = special;
    return Array(dtype, {length, length}, values);
  };
  for (const DType dtype : {float32, float64}) {
    for (const int axis : {0, 1}) {
      EXPECT_TRUE(
          has_exactly(reduce(Op::Max, on_diagonal(dtype, nan, inf), {axis}), Numbers(length, nan)));
      EXPECT_TRUE(has_exactly(reduce(Op::Min, on_diagonal(dtype, -nan, -inf), {axis}),
                              Numbers(length, nan)));
      EXPECT_TRUE(
          has_exactly(reduce(Op::Max, on_diagonal(dtype, -nan, 1), {axis}), Numbers(length, nan)));
      EXPECT_TRUE(
          has_exactly(reduce(Op::Min, on_diagonal(dtype, nan, 1), {axis}), Numbers(length, nan)));
      EXPECT_TRUE(has_exactly(reduce(Op::Max, on_diagonal(dtype, 0.0L, -0.0L), {axis}),
                              Numbers(length, 0.0L)));
      EXPECT_TRUE(has_exactly(reduce(Op::Min, on_diagonal(dtype, -0.0L, 0.0L), {axis}),
                              Numbers(length, -0.0L)));
    }
  }
}

TEST(ReductionKernel, ArgExtremaFindTheFirstBestOrTheFirstNan) {
  Random random;
  for (int trial = 0; trial < 400; ++trial) {
    const DType dtype = all_dtypes[random.between(0, 4)];
    const int rank = 1 + trial % 3;
    const int axis = static_cast<int>(random.between(0, rank - 1));
    Array x = random.array(dtype, random.shape(rank, random.one_in(20) ? 80000 : 3000),
                           random.pick({1, 300}));
    if (is_inexact(dtype)) {
      Numbers values = x.values();
      for (Number& value : values)
        value = random.one_in(900) ? nan : random.one_in(2) ? value : -value;
      x.assign(values);
    }
    for (const int sign : {1, -1}) {
      Numbers expected;
      for (const Numbers& line : lines_of(x, {axis})) {
        const auto score = [&](Number value) {
          return std::isnan(value.real()) ? inf : sign * value.real();
        };
        expected.emplace_back(std::ranges::max_element(line, {}, score) - line.begin());
      }
      const Array result(int64, without(x.shape(), {axis}));
      (sign == 1 ? cpu_kernels::argmax : cpu_kernels::argmin)(x.ref(), axis, result.ref());
      ASSERT_TRUE(has_values(result, expected)) << x.description() << " along " << axis;
    }
  }
}

}  // namespace
}  // namespace tenfold::kernel_tests
