#include "runtime/src/core/tensor_impl.h"

#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

constexpr DType dtypes[] = {bool_, int32, int64, float32, float64, complex64, complex128};

Tensor weak(const Scalar& value) { return with_weakness(scalar(value), true); }

TEST(Types, DefaultsAreTheWidestOfEachKindAndRowMajor) {
  EXPECT_EQ(zeros({1}).dtype(), float64);
  EXPECT_EQ(full({1}, 1).dtype(), int64);
  EXPECT_EQ(full({1}, 1.0F).dtype(), float64);
  EXPECT_EQ(scalar(i1).dtype(), complex128);
  EXPECT_EQ(exp(matrix_transpose(zeros({2, 3}))).strides(), (Strides{2, 1}));
}

TEST(Types, TensorsPromoteByNumPysTable) {
  constexpr DType table[7][7] = {
      {bool_, int32, int64, float32, float64, complex64, complex128},
      {int32, int32, int64, float64, float64, complex128, complex128},
      {int64, int64, int64, float64, float64, complex128, complex128},
      {float32, float64, float64, float32, float64, complex64, complex128},
      {float64, float64, float64, float64, float64, complex128, complex128},
      {complex64, complex128, complex128, complex64, complex128, complex64, complex128},
      {complex128, complex128, complex128, complex128, complex128, complex128, complex128}};
  for (int i = 0; i < 7; ++i) {
    for (int j = 0; j < 7; ++j) {
      EXPECT_TRUE(holds(ones({1}, dtypes[i]) * ones({}, dtypes[j]), table[i][j], {1}));
    }
  }
}

TEST(Types, NumbersAndWeakTensorsCountOnlyByKind) {
  const Scalar numbers[] = {true, 1, 1.0, std::complex(1.0)};
  constexpr DType table[4][7] = {
      {bool_, int32, int64, float32, float64, complex64, complex128},
      {int64, int32, int64, float32, float64, complex64, complex128},
      {float64, float64, float64, float32, float64, complex64, complex128},
      {complex128, complex128, complex128, complex64, complex128, complex64, complex128}};
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 7; ++j) {
      EXPECT_TRUE(holds(numbers[i] * ones({1}, dtypes[j]), table[i][j], {1}));
      EXPECT_TRUE(holds(ones({1}, dtypes[j]) * weak(numbers[i]), table[i][j], {1}));
    }
  }
}

TEST(Types, OnlyOperatorsKeepATensorWeak) {
  const Tensor rate = weak(0.5);
  EXPECT_TRUE(holds((1 - (-rate * weak(2))) * ones({1}, float32), float32, {2}));
  for (const Tensor& result : {multiply(rate, 2), pow(rate, 1), real(rate), astype(rate, float64),
                               reshape(rate, {}), exp(rate), rate * scalar(2.0), copy(rate)}) {
    EXPECT_FALSE(result.is_weak());
  }
}

TEST(Types, BoolsAndIntegersWidenWhereNumPyWidensThem) {
  const Tensor flags = tensor({true, false});
  const Tensor small = tensor({1, 4});
  EXPECT_TRUE(holds(flags + true, bool_, {true, true}));
  EXPECT_TRUE(holds(flags * true, bool_, {true, false}));
  EXPECT_TRUE(holds(pow(flags, flags), int8, {1, 1}));
  EXPECT_TRUE(holds(sum(flags), int64, {}, {1}));
  EXPECT_TRUE(holds(prod(small), int64, {}, {4}));
  EXPECT_TRUE(holds(sum(small, 0, {.dtype = float32}), float32, {}, {5}));
  EXPECT_TRUE(holds(small / 2, float64, {0.5, 2}));
  EXPECT_TRUE(holds(sqrt(small), float64, {1, 2}));
  EXPECT_TRUE(holds(mean(flags), float64, {}, {0.5}));
  EXPECT_EQ(abs(ones({1}, complex64)).dtype(), float32);
  EXPECT_EQ(mean(ones({1}, float32)).dtype(), float32);
  EXPECT_EQ(gelu(ones({1}, float32)).dtype(), float32);
}

TEST(Types, AnIntegerThatDoesNotFitIsRefusedButCompares) {
  const Tensor x = tensor({0, INT32_MAX});
  constexpr std::int64_t large = std::int64_t{1} << 32;
  EXPECT_REFUSED(DTypeError, "4294967296 does not fit int32", x + large);
  EXPECT_REFUSED(DTypeError, "does not fit int32", full({1}, -large, int32));
  EXPECT_REFUSED(DTypeError, "does not fit int32", x + UINT64_MAX);
  EXPECT_TRUE(holds(x < large, bool_, {true, true}));
  EXPECT_TRUE(holds(x == weak(large), bool_, {false, false}));
  EXPECT_TRUE(holds(x[0] / large, float64, {}, {0}));
}

}  // namespace
}  // namespace tenfold::op_tests
