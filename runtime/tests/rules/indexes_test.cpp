#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

TEST(Indexes, GatherAndDynamicSlicesClampTheirStarts) {
  const Tensor x = arange(5);
  EXPECT_TRUE(
      holds(gather(x, tensor<std::int64_t>({INT64_MIN, 1, INT64_MAX}, {3, 1}), {{1}, {}, {0}}, {2}),
            int64, {3, 2}, {0, 1, 1, 2, 3, 4}));
  EXPECT_TRUE(holds(dynamic_slice(x, {-1}, {2}), int64, {0, 1}));
  EXPECT_TRUE(
      holds(dynamic_slice(counting({3, 3}), {scalar(9, int32), 1}, {2, 1}), int64, {2, 1}, {4, 7}));
  EXPECT_TRUE(holds(dynamic_update_slice(x, tensor({8, 9}), {scalar(4)}), int64, {0, 1, 2, 8, 9}));
  EXPECT_TRUE(holds(dynamic_update_slice(x, tensor({8, 9}), {-3}), int64, {8, 9, 2, 3, 4}));
}

TEST(Indexes, ScatterDropsEachElementThatLandsOutside) {
  EXPECT_TRUE(holds(scatter(zeros({4}, int64), tensor<std::int64_t>({-1, 3, INT64_MAX}, {3, 1}),
                            counting({3, 2}) + 1, {{1}, {}, {0}}),
                    int64, {2, 0, 0, 3}));
}

TEST(Indexes, NumPyIndexingRefusesWhatIsOutOfRange) {
  const Tensor x = counting({2, 3});
  EXPECT_REFUSED(IndexError, "index 2 is out of range for axis 0 of extent 2", x[2]);
  EXPECT_REFUSED(IndexError, "index -4", x[{0, -4}]);
  EXPECT_REFUSED(IndexError, "out of range", x[INT64_MIN]);
  EXPECT_REFUSED(IndexError, "out of range", x[UINT64_MAX]);
  EXPECT_REFUSED(IndexError, "-3", x[tensor({0, -3})]);
  EXPECT_REFUSED(IndexError, "take", take(x, tensor({6})));
  EXPECT_REFUSED(IndexError, "take_along_axis", take_along_axis(x, tensor({3}, {1, 1})));
  EXPECT_REFUSED(IndexError, "at.add", x.at(tensor({2})).add(1));
  EXPECT_REFUSED(IndexError, "empty", zeros({0})[tensor({0})]);
  EXPECT_REFUSED(IndexError, "out of range", x[{tensor({5}), Slice{0, 0}}]);
}

TEST(Indexes, MalformedIndexesAreRefused) {
  const Tensor x = counting({2, 3});
  EXPECT_REFUSED(IndexError, "too many", x[{0, 0, 0}]);
  EXPECT_REFUSED(IndexError, "one ellipsis", x[{ellipsis, ellipsis}]);
  EXPECT_REFUSED(IndexError, "not float64", x[tensor({0.0})]);
  EXPECT_REFUSED(IndexError, "mask of shape [3]", x[x[0] > 0]);
  EXPECT_REFUSED(IndexError, "do not broadcast", x[{tensor({0, 1}), tensor({0, 1, 2})}]);
}

TEST(Indexes, TheLastDuplicateWriteWinsAndAllAdditionsCount) {
  const Tensor x = zeros({2}, int64);
  const Tensor indices = tensor({1, 0, -1, 1}, {2, 2});
  EXPECT_TRUE(holds(x.at(indices).set(counting({2, 2})), int64, {1, 3}));
  EXPECT_TRUE(holds(x.at(indices).add(counting({2, 2})), int64, {1, 5}));
  EXPECT_TRUE(holds(x.at(arange(200'000) % 2).set(arange(200'000)), int64, {199'998, 199'999}));
}

}  // namespace
}  // namespace tenfold::op_tests
