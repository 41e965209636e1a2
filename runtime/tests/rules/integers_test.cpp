#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

template <class T>
class Integers : public testing::Test {};

template <class T>
constexpr T least = std::numeric_limits<T>::min();
template <class T>
constexpr T most = std::numeric_limits<T>::max();

using IntegerTypes = testing::Types<std::int32_t, std::int64_t>;
TYPED_TEST_SUITE(Integers, IntegerTypes, );

TYPED_TEST(Integers, Wrap) {
  const Tensor ends = tensor({least<TypeParam>, most<TypeParam>});
  EXPECT_TRUE(holds(ends + 1, dtype_of<TypeParam>, {least<TypeParam> + 1, least<TypeParam>}));
  EXPECT_TRUE(holds(ends - 1, dtype_of<TypeParam>, {most<TypeParam>, most<TypeParam> - 1}));
  EXPECT_TRUE(holds(ends * 2, dtype_of<TypeParam>, {0, -2}));
  EXPECT_TRUE(holds(-ends, dtype_of<TypeParam>, {least<TypeParam>, -most<TypeParam>}));
  EXPECT_TRUE(holds(abs(ends), dtype_of<TypeParam>, {least<TypeParam>, most<TypeParam>}));
  EXPECT_TRUE(holds(pow(ends, 64), dtype_of<TypeParam>, {0, 1}));
  EXPECT_TRUE(holds(matmul(ends, ends), dtype_of<TypeParam>, {}, {1}));
  EXPECT_TRUE(
      holds(sum(tensor({most<TypeParam>, most<TypeParam>}), 0, {.dtype = dtype_of<TypeParam>}),
            dtype_of<TypeParam>, {}, {-2}));
}

TYPED_TEST(Integers, DivisionFloorsAndNeverTraps) {
  const Tensor a = tensor<TypeParam>({7, -7, 7, -7, 7, least<TypeParam>});
  const Tensor b = tensor<TypeParam>({2, 2, -2, -2, 0, -1});
  EXPECT_TRUE(holds(floor_divide(a, b), dtype_of<TypeParam>, {3, -4, -4, 3, 0, least<TypeParam>}));
  EXPECT_TRUE(holds(a % b, dtype_of<TypeParam>, {1, 1, -1, -1, 0, 0}));
  EXPECT_TRUE(holds(floor_divide(a, 0), dtype_of<TypeParam>, {0, 0, 0, 0, 0, 0}));
}

TYPED_TEST(Integers, NegativePowersTruncate) {
  const Tensor bases = tensor<TypeParam>({-2, -1, 0, 1, 2});
  EXPECT_TRUE(holds(pow(bases, -1), dtype_of<TypeParam>, {0, -1, 0, 1, 0}));
  EXPECT_TRUE(holds(pow(bases, -2), dtype_of<TypeParam>, {0, 1, 0, 1, 0}));
  EXPECT_TRUE(holds(pow(bases, 0), dtype_of<TypeParam>, {1, 1, 1, 1, 1}));
}

TYPED_TEST(Integers, FloatsTruncateAndSaturate) {
  const std::vector<double> floats = {2.9, -2.9, 1e30, -inf, nan};
  const std::vector<Scalar> expected = {2, -2, most<TypeParam>, least<TypeParam>, 0};
  EXPECT_TRUE(holds(astype(tensor(floats), dtype_of<TypeParam>), dtype_of<TypeParam>, expected));
  for (std::size_t i = 0; i < floats.size(); ++i) {
    EXPECT_TRUE(
        holds(scalar(floats[i], dtype_of<TypeParam>), dtype_of<TypeParam>, {}, {expected[i]}));
  }
}

}  // namespace
}  // namespace tenfold::op_tests
