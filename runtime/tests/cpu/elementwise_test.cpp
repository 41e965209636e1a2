#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "runtime/src/cpu/kernels.h"
#include "runtime/tests/cpu/test_array.h"

namespace tenfold::kernel_tests {
namespace {

constexpr long double inf = std::numeric_limits<long double>::infinity();
constexpr long double nan = std::numeric_limits<long double>::quiet_NaN();
constexpr long double least32 = std::numeric_limits<std::int32_t>::min();
constexpr long double greatest32 = std::numeric_limits<std::int32_t>::max();
constexpr long double least64 = std::numeric_limits<std::int64_t>::min();
constexpr long double greatest64 = std::numeric_limits<std::int64_t>::max();

DType yielded(Op op, DType dtype) {
  switch (info(op).yields) {
    case Yields::Bool: return bool_;
    case Yields::RealPart: return real_dtype(dtype);
    case Yields::Complex: return dtype == float32 ? complex64 : complex128;
    default: return dtype;
  }
}

/// The values of `array`, broadcast to `shape`, with bools as 0 and 1.
Numbers spread(const Array& array, const Shape& shape) {
  const Numbers values = array.values();
  const std::size_t missing = shape.size() - array.shape().size();
  Numbers spread;
  for_each_position(shape, [&](const Position& position) {
    std::int64_t flat = 0;
    for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
      const std::int64_t extent = array.shape()[axis].value();
      flat = flat * extent + position[missing + axis] % extent;
    }
    spread.push_back(array.dtype() == bool_ ? Number(values[flat] != 0.0L) : values[flat]);
  });
  return spread;
}

/// The ops that are exact on small whole numbers.
std::optional<Number> exact(Op op, DType dtype, Number a, Number b) {
  const long double x = a.real();
  const long double y = b.real();
  switch (op) {
    case Op::Negative: return -a;
    case Op::Conj: return std::conj(a);
    case Op::Real: return x;
    case Op::Imag: return a.imag();
    case Op::IsNan: return 0;
    case Op::IsFinite: return 1;
    case Op::LogicalNot: return x == 0;
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply:
    case Op::ChainMultiply: return a * b;
    case Op::Maximum: return std::max(x, y);
    case Op::Minimum: return std::min(x, y);
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return x < y;
    case Op::LessEqual: return x <= y;
    case Op::LogicalAnd: return x * y;
    case Op::LogicalOr: return std::max(x, y);
    case Op::MakeComplex: return Number(x, y);
    default: break;
  }
  if (is_complex(dtype)) return std::nullopt;
  const bool is_float = is_inexact(dtype);
  switch (op) {
    case Op::Abs: return std::abs(x);
    case Op::Sign: return (x > 0) - (x < 0);
    case Op::FloorDivide: return y != 0 || is_float ? std::floor(x / y) : 0;
    case Op::Remainder: return y != 0 ? x - y * std::floor(x / y) : is_float ? nan : 0;
    default: return std::nullopt;
  }
}

Array apply(Op op, const std::vector<const Array*>& operands) {
  const Array& last = *operands.back();
  return run(op, NoAttributes(), operands, yielded(op, last.dtype()), last.shape());
}

/// Repeats each case often enough to pass through the vector code and its tail.
Numbers repeated(const Numbers& values) {
  Numbers all;
  for (int i = 0; i < 67; ++i) all.insert(all.end(), values.begin(), values.end());
  return all;
}

Array vector_of(DType dtype, const Numbers& values) {
  const Numbers all = repeated(values);
  return {dtype, {all.size()}, all};
}

::testing::AssertionResult gives(Op op, DType dtype, const std::vector<Numbers>& operands,
                                 const Numbers& expected) {
  const Array a = vector_of(dtype, operands.front());
  const Array b = vector_of(dtype, operands.back());
  return has_exactly(operands.size() == 1 ? apply(op, {&a}) : apply(op, {&a, &b}),
                     repeated(expected));
}

::testing::AssertionResult converts(DType from, const Numbers& values, DType to,
                                    const Numbers& expected) {
  const Array x = vector_of(from, values);
  return has_exactly(run(Op::Convert, ConvertAttributes{to}, {&x}, to, x.shape()),
                     repeated(expected));
}

TEST(ElementwiseKernel, ExactOpsMatchTheirDefinitionsForEveryDType) {
  Random random;
  for (const OpInfo& op : op_table) {
    for (const DType dtype : all_dtypes) {
      if (!accepts(op.op, dtype) || !exact(op.op, dtype, 1, 1)) continue;
      const Shape shape = {333};
      const Array a = random.array(dtype, shape, Strides{1}, 9);
      const Array b = random.array(dtype, shape, Strides{1}, 9);
      Numbers expected = spread(a, shape);
      const Numbers second = spread(b, shape);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        expected[i] = *exact(op.op, dtype, expected[i], second[i]);
      }
      EXPECT_TRUE(
          has_values(op.operands == 1 ? apply(op.op, {&a}) : apply(op.op, {&a, &b}), expected))
          << op.name;
    }
  }
}

TEST(ElementwiseKernel, OperandsOfAnyStridesBroadcastTogether) {
  Random random;
  for (int trial = 0; trial < 500; ++trial) {
    const Shape shape = random.shape(trial % 6, trial % 25 == 1 || trial % 25 == 2 ? 80000 : 2500);
    const DType dtype = all_dtypes[random.between(0, 6)];
    const auto operand = [&](DType own_dtype) {
      Shape own(shape.begin() + (random.one_in(4) ? random.between(0, trial % 6) : 0), shape.end());
      for (Dim& extent : own) extent = random.one_in(6) ? Dim(1) : extent;
      return random.array(own_dtype, own, 1000);
    };
    const Array condition = operand(bool_);
    const Array a = operand(dtype);
    const Array b = operand(dtype);
    const Numbers flags = spread(condition, shape);
    const Numbers otherwise = spread(b, shape);
    Numbers expected = spread(a, shape);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (flags[i] == 0.0L) expected[i] = otherwise[i];
    }
    ASSERT_TRUE(
        has_values(run(Op::Where, NoAttributes(), {&condition, &a, &b}, dtype, shape), expected))
        << condition.description() << ", " << a.description() << ", " << b.description();
  }
}

TEST(ElementwiseKernel, TheResultMayBeTheFirstOperand) {
  Random random;
  for (const Shape& shape : {Shape{5}, Shape{70, 3}, Shape{130, 131}, Shape{40000}}) {
    for (const Op op : {Op::Subtract, Op::Divide, Op::Pow}) {
      for (const DType dtype : {float32, complex128}) {
        const Array a = random.array(dtype, shape, dense_strides(shape));
        const Array b = random.array(dtype, shape, dense_strides(shape, Order::ColumnMajor));
        const Numbers expected = apply(op, {&a, &b}).values();
        cpu_kernels::run(op, NoAttributes(), {a.ref(), b.ref()}, a.ref());
        EXPECT_TRUE(has_exactly(a, expected)) << info(op).name;
      }
    }
  }
}

TEST(ElementwiseKernel, AnElementDoesNotDependOnItsPositionOrNeighbours) {
  const Numbers samples = {{0.3L, -1.7L}, {1e30L, 2},    {-77.1L, 0.01L}, {inf, 1},
                           {3.3L, 1e9L},  {1e-39L, 0},   {nan, 0},        {130.7L, 40},
                           {-0.0L, 0.9L}, {20.5L, 7.1L}, {1e5L, 0.1L}};
  for (const OpInfo& op : op_table) {
    if (op.op_class != OpClass::Elementwise || op.op == Op::Convert || op.operands > 2) continue;
    for (const DType dtype : {float32, float64, complex64, complex128}) {
      if (!accepts(op.op, dtype)) continue;
      Numbers others = samples;
      std::rotate(others.begin(), others.begin() + 2, others.end());
      Numbers alone;
      for (std::size_t i = 0; i < samples.size(); ++i) {
        const Array a(dtype, {}, Numbers{samples[i]});
        const Array b(dtype, {}, Numbers{others[i]});
        alone.push_back(
            (op.operands == 1 ? apply(op.op, {&a}) : apply(op.op, {&a, &b})).values()[0]);
      }
      EXPECT_TRUE(op.operands == 1 ? gives(op.op, dtype, {samples}, alone)
                                   : gives(op.op, dtype, {samples, others}, alone))
          << op.name;
    }
  }
}

TEST(ElementwiseKernel, ComplexMultiplicationIsNotFusedAndDoesNotRecoverInfinities) {
  // (1 + e)(1 - e) rounds to 1, so the real part cancels only if each product is rounded.
  for (const auto& [dtype, e] : {std::pair(complex64, 0x1p-13L), {complex128, 0x1p-30L}}) {
    EXPECT_TRUE(gives(Op::Multiply, dtype,
                      {{{1 + e, 1}, {1, 1 + e}, {1 + e, -1}, {-1, 1 + e}, {inf, inf}},
                       {{1 - e, 1}, {1, 1 - e}, {1, 1 - e}, {1 - e, 1}, {1, 0}}},
                      {{0, 2}, {0, 2}, {2, 0}, {-2, 0}, {nan, nan}}));
  }
}

TEST(ElementwiseKernel, ExtremaPropagateNanAndOrderZeros) {
  const std::vector<Numbers> pairs = {{nan, 1, 0.0L, -0.0L, -0.0L, -inf},
                                      {1, nan, -0.0L, 0.0L, -0.0L, 2}};
  for (const DType dtype : {float32, float64}) {
    EXPECT_TRUE(gives(Op::Maximum, dtype, pairs, {nan, nan, 0.0L, 0.0L, -0.0L, 2}));
    EXPECT_TRUE(gives(Op::Minimum, dtype, pairs, {nan, nan, -0.0L, -0.0L, -0.0L, -inf}));
  }
}

TEST(ElementwiseKernel, SignAndClassificationAtTheEdges) {
  const Numbers edges = {nan, inf, -inf, 0.0L, -0.0L, -1e-40L};
  for (const DType dtype : {float32, float64}) {
    EXPECT_TRUE(gives(Op::Sign, dtype, {edges}, {nan, 1, -1, 0, 0, -1}));
    EXPECT_TRUE(gives(Op::IsNan, dtype, {edges}, {1, 0, 0, 0, 0, 0}));
    EXPECT_TRUE(gives(Op::IsFinite, dtype, {edges}, {0, 0, 0, 1, 1, 1}));
    EXPECT_TRUE(gives(Op::NotEqual, dtype, {edges, edges}, {1, 0, 0, 0, 0, 0}));
    EXPECT_TRUE(gives(Op::LessEqual, dtype, {edges, edges}, {0, 1, 1, 1, 1, 1}));
  }
  const Numbers complex_edges = {{0, nan}, {2, -inf}, {-0.0L, 0}, {0, -1e-40L}};
  for (const DType dtype : {complex64, complex128}) {
    EXPECT_TRUE(gives(Op::Sign, dtype, {complex_edges}, {{nan, nan}, {0, -1}, 0, {0, -1}}));
    EXPECT_TRUE(gives(Op::IsNan, dtype, {complex_edges}, {1, 0, 0, 0}));
    EXPECT_TRUE(gives(Op::IsFinite, dtype, {complex_edges}, {0, 0, 1, 1}));
  }
}

TEST(ElementwiseKernel, AChainProductIsPositiveZeroWhereEitherFactorIsZero) {
  for (const DType dtype : {float32, float64}) {
    EXPECT_TRUE(gives(Op::ChainMultiply, dtype,
                      {{0, nan, -0.0L, -inf, -3, nan, inf}, {nan, -0.0L, inf, 0, 0, 2, -1e-40L}},
                      {0, 0, 0, 0, 0, nan, -inf}));
  }
  for (const DType dtype : {complex64, complex128}) {
    EXPECT_TRUE(gives(Op::ChainMultiply, dtype,
                      {{{-0.0L, 0}, {inf, 1}, {0, 2}, {0, nan}}, {{nan, nan}, 0, {3, 1}, 1}},
                      {0, 0, {-2, 6}, {nan, nan}}));
  }
}

TEST(ElementwiseKernel, FloatFloorDivisionIsPythons) {
  // 0.1 is a little over a tenth, so it goes into 1 only nine times.
  EXPECT_TRUE(gives(Op::FloorDivide, float64,
                    {{1, -1, 1, 0, -0.0L, inf, 1}, {0.1L, inf, 0, -2, 2, 2, inf}},
                    {9, -1, inf, -0.0L, -0.0L, nan, 0}));
  EXPECT_TRUE(gives(Op::Remainder, float64, {{-1, 1, 4, -4, inf, 5.5L}, {inf, 0, -2, 2, 2, -2}},
                    {inf, nan, -0.0L, 0.0L, nan, -0.5L}));
}

TEST(ElementwiseKernel, IntegersWrapAndNeverTrap) {
  for (const auto& [dtype, least] : {std::pair(int32, least32), {int64, least64}}) {
    const long double greatest = -(least + 1);
    EXPECT_TRUE(gives(Op::Add, dtype, {{greatest}, {1}}, {least}));
    EXPECT_TRUE(gives(Op::Multiply, dtype, {{greatest}, {greatest}}, {1}));
    EXPECT_TRUE(gives(Op::Negative, dtype, {{least}}, {least}));
    EXPECT_TRUE(gives(Op::Abs, dtype, {{least}}, {least}));
    EXPECT_TRUE(gives(Op::FloorDivide, dtype, {{least, 5}, {-1, 0}}, {least, 0}));
    EXPECT_TRUE(gives(Op::Remainder, dtype, {{least, 5}, {-1, 0}}, {0, 0}));
    EXPECT_TRUE(
        gives(Op::Pow, dtype,
              {{2, -3, 0, 0, 1, -1, -1, 2, -1}, {64, 5, 0, -1, -7, -7, least, -1, greatest}},
              {0, -243, 1, 0, 1, -1, 1, 0, -1}));
  }
}

TEST(ElementwiseKernel, ConversionKeepsSmallNumbersBetweenAllDTypes) {
  for (const DType from : all_dtypes) {
    for (const DType to : all_dtypes) {
      EXPECT_TRUE(converts(from, {0, 1, 6}, to, {0, 1, from == bool_ || to == bool_ ? 1.0L : 6}));
    }
  }
}

TEST(ElementwiseKernel, ConversionToIntegersTruncatesAndSaturates) {
  const Numbers values = {-2.9L, 2.9L, nan, inf, -inf, 0x1p31L, -0x1p31L, 0x1p63L, -1e30L};
  for (const DType from : {float32, float64, complex128}) {
    EXPECT_TRUE(
        converts(from, values, int32,
                 {-2, 2, 0, greatest32, least32, greatest32, least32, greatest32, least32}));
    EXPECT_TRUE(converts(from, values, int64,
                         {-2, 2, 0, greatest64, least64, 0x1p31L, least32, greatest64, least64}));
  }
  EXPECT_TRUE(converts(float64, {greatest32 - 0.5L}, int32, {greatest32 - 1}));
  EXPECT_TRUE(converts(int64, {0x1p32L + 5, 0x1p31L}, int32, {5, least32}));
  EXPECT_TRUE(converts(complex64, {{0, 1}, {-0.0L, 0}, nan, 0.5L}, bool_, {1, 0, 1, 1}));
  EXPECT_TRUE(converts(int64, {0x1p40L}, bool_, {1}));
}

}  // namespace
}  // namespace tenfold::kernel_tests
