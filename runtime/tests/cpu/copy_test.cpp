#include <gtest/gtest.h>

#include <algorithm>

#include "runtime/src/cpu/kernels.h"
#include "runtime/tests/cpu/test_array.h"

namespace tenfold::kernel_tests {
namespace {

::testing::AssertionResult copies_rightly(const Array& source, const Strides& strides) {
  const Array destination(source.dtype(), source.shape(), strides);
  cpu_kernels::copy(source.ref(), destination.ref());
  if (!destination.is_surrounding_untouched()) {
    return ::testing::AssertionFailure() << "it wrote outside " << destination.description();
  }
  return has_values(destination, source.values()) << ", from " << source.description();
}

TEST(CopyKernel, CopiesBetweenAnyStrides) {
  Random random;
  for (int trial = 0; trial < 800; ++trial) {
    const Shape shape = random.shape(trial % 6, random.one_in(20) ? 100000 : 5000);
    const Array source = random.array(all_dtypes[trial % 7], shape, 100000);
    ASSERT_TRUE(copies_rightly(source, random.strides(shape, false)));
  }
}

TEST(CopyKernel, TransposesMatricesWithRaggedTiles) {
  Random random;
  for (const DType dtype : {bool_, float32, float64, complex128}) {
    for (const Shape& shape : {Shape{16, 16}, Shape{19, 45}, Shape{128, 256}, Shape{257, 203},
                               Shape{3, 9001}, Shape{9001, 2}}) {
      const Array source =
          random.array(dtype, shape, dense_strides(shape, Order::ColumnMajor), 100000);
      EXPECT_TRUE(copies_rightly(source, dense_strides(shape)));
    }
  }
}

TEST(CopyKernel, PermutesManyShortAxes) {
  Random random;
  for (int trial = 0; trial < 40; ++trial) {
    const int rank = 5 + trial % 10;
    Shape shape;
    for (int axis = 0; axis < rank; ++axis) shape.push_back(random.one_in(5) ? 3 : 2);
    Strides strides = Strides::filled(rank, 0);
    std::int64_t step = 1;
    for (const int axis : random.permutation(rank))
      strides[axis] = std::exchange(step, step * shape[axis].value());
    ASSERT_TRUE(copies_rightly(random.array(all_dtypes[trial % 7], shape, strides, 100000),
                               dense_strides(shape)));
  }
}

TEST(AssemblyKernel, FullConvertsItsValue) {
  const auto full = [](const Scalar& value, DType dtype, int count) {
    return run(Op::Full, FullAttributes{{dtype, {count}}, value}, {}, dtype, {count});
  };
  for (const DType dtype : number_dtypes) {
    for (const int count : {0, 1, 15, 17, 70001}) {
      EXPECT_TRUE(has_exactly(full(-3, dtype, count), Numbers(count, -3)));
    }
  }
  EXPECT_TRUE(has_exactly(full(2.5, bool_, 40), Numbers(40, 1)));
  EXPECT_TRUE(has_exactly(full(-0.0, float32, 2), Numbers(2, -0.0L)));
  EXPECT_TRUE(has_exactly(full(std::complex(1.0, -2.0), complex64, 1), {{1, -2}}));
  EXPECT_TRUE(has_exactly(full(INT64_MAX, int64, 1), {static_cast<long double>(INT64_MAX)}));
}

TEST(AssemblyKernel, IotaCountsAlongItsAxis) {
  Random random;
  for (int trial = 0; trial < 90; ++trial) {
    const Shape shape = random.shape(1 + trial % 3, random.one_in(6) ? 80000 : 3000);
    const int axis = static_cast<int>(random.between(0, trial % 3));
    const DType dtype = number_dtypes[trial % 4];
    Numbers expected;
    for_each_position(shape,
                      [&](const Position& position) { expected.emplace_back(position[axis]); });
    ASSERT_TRUE(has_exactly(run(Op::Iota, IotaAttributes{{dtype, shape}, axis}, {}, dtype, shape),
                            expected));
  }
}

TEST(AssemblyKernel, PadFillsEdgesAndGaps) {
  Random random;
  for (int trial = 0; trial < 200; ++trial) {
    Shape shape = random.shape(trial % 4, 200);
    if (!shape.empty() && random.one_in(10)) shape[0] = 0;
    PadAttributes widths;
    Shape padded;
    for (const Dim extent : shape) {
      widths.low.push_back(random.between(0, 3));
      widths.high.push_back(random.between(0, 3));
      widths.interior.push_back(random.pick({0, 0, 0, 1, 2}));
      const std::int64_t gaps =
          std::max<std::int64_t>(extent.value() - 1, 0) * widths.interior.back();
      padded.push_back(widths.low.back().value() + extent.value() + gaps +
                       widths.high.back().value());
    }
    const Array x = random.array(all_dtypes[trial % 7], shape, 99);
    const Array value(x.dtype(), {}, Numbers{100});
    const Numbers values = x.values();
    Numbers expected(size_of(padded), 100);
    for_each_position(shape, [&](const Position& position) {
      Position moved = position;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        moved[axis] = widths.low[axis].value() + position[axis] * (widths.interior[axis] + 1);
      }
      expected[flatten(moved, padded)] = values[flatten(position, shape)];
    });
    ASSERT_TRUE(has_values(run(Op::Pad, widths, {&x, &value}, x.dtype(), padded), expected));
  }
}

TEST(AssemblyKernel, ConcatJoinsAlongAnyAxis) {
  Random random;
  for (int trial = 0; trial < 100; ++trial) {
    Shape shape = random.shape(1 + trial % 3, 200);
    const int axis = static_cast<int>(random.between(0, trial % 3));
    std::vector<Array> parts;
    std::int64_t total = 0;
    for (int i = 0; i < 3; ++i) {
      shape[axis] = random.between(0, 9);
      total += shape[axis].value();
      parts.push_back(random.array(all_dtypes[trial % 7], shape, 999));
    }
    shape[axis] = total;
    Numbers expected(size_of(shape));
    std::int64_t start = 0;
    for (const Array& part : parts) {
      const Numbers values = part.values();
      for_each_position(part.shape(), [&](const Position& position) {
        Position moved = position;
        moved[axis] += start;
        expected[flatten(moved, shape)] = values[flatten(position, part.shape())];
      });
      start += part.shape()[axis].value();
    }
    ASSERT_TRUE(has_values(run(Op::Concat, AxesAttributes{{axis}},
                               {&parts[0], &parts[1], &parts[2]}, parts[0].dtype(), shape),
                           expected));
  }
}

}  // namespace
}  // namespace tenfold::kernel_tests
