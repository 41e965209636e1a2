#include <cstdlib>
#include <memory>

#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

TEST(Edges, MaxAndMinPropagateNan) {
  const Tensor x = tensor({1.0, nan, 3.0});
  EXPECT_TRUE(holds(maximum(x, 2), float64, {2, nan, 3}));
  EXPECT_TRUE(holds(minimum(2, x), float64, {1, nan, 2}));
  EXPECT_TRUE(holds(max(x), float64, {}, {nan}));
  EXPECT_TRUE(holds(min(x), float64, {}, {nan}));
}

TEST(Edges, EmptyReductionsGiveTheirIdentity) {
  const Tensor empty = zeros({2, 0});
  EXPECT_TRUE(holds(sum(empty, 1), float64, {0, 0}));
  EXPECT_TRUE(holds(prod(empty, 1), float64, {1, 1}));
  EXPECT_TRUE(holds(mean(empty, 1), float64, {nan, nan}));
  EXPECT_TRUE(holds(any(empty), bool_, {}, {false}));
  EXPECT_TRUE(holds(all(empty), bool_, {}, {true}));
  EXPECT_TRUE(holds(matmul(empty, zeros({0, 1})), float64, {2, 1}, {0, 0}));
  EXPECT_TRUE(holds(max(empty, 0), float64, {}));
  EXPECT_REFUSED(ShapeError, "max: axis 1 of shape [2, 0] is empty", max(empty));
  EXPECT_REFUSED(ShapeError, "is empty", min(empty, 1));
  EXPECT_REFUSED(ShapeError, "is empty", argmax(empty, 1));
}

TEST(Edges, EmptyTensorsPassThroughEveryKindOfOp) {
  const Tensor empty = zeros({2, 0});
  const Tensor no_indices = zeros({0}, int64);
  for (const Tensor& result :
       {exp(empty) + ones({2, 1}), flip(empty), roll(empty, 1, 1), roll(empty, 1), tril(empty),
        concat({empty, empty}, 1), take(empty, no_indices, 1), empty.at(0).set(1),
        layer_norm(empty), reshape(zeros({0}), {2, -1}), dynamic_slice(empty, {5, 5}, {2, 0})}) {
    EXPECT_TRUE(holds(result, float64, {2, 0}, {}));
  }
}

TEST(Edges, RankZeroPassesThroughEveryKindOfOp) {
  const Tensor x = scalar(4.0);
  for (const Tensor& result :
       {sqrt(x) * 2, sum(x), max(x), mean(x), flip(x), roll(x, 3), pad(x, {}), x[ellipsis],
        permute_dims(x, {}), tensordot(x, scalar(1), 0), take(x, scalar(0)), logsumexp(x),
        dynamic_slice(x, {}, {}), dynamic_update_slice(-x, x, {})}) {
    EXPECT_TRUE(holds(result, float64, {}, {4}));
  }
  EXPECT_TRUE(holds(argmax(x), int64, {}, {0}));
}

TEST(Edges, RankSixtyFourWorksAndSixtyFiveIsRefused) {
  Shape shape = Shape::filled(64, 1);
  shape[0] = 2;
  shape[63] = 2;
  const Tensor x = counting(shape);
  EXPECT_TRUE(holds(x * moveaxis(x, {0, -1}, {-1, 0}), int64, shape, {0, 2, 2, 9}));
  EXPECT_TRUE(holds(squeeze(sum(x, 0)), int64, {2, 4}));
  EXPECT_TRUE(holds(matmul(x, eye(2, {.dtype = int64})), int64, shape, {0, 1, 2, 3}));
  EXPECT_TRUE(holds(roll(x, 1, -1), int64, shape, {1, 0, 3, 2}));
  EXPECT_TRUE(holds(arange(4)[3 - x], int64, shape, {3, 2, 1, 0}));
  EXPECT_TRUE(holds(x[x > 1], int64, {2, 3}));
  EXPECT_TRUE(holds(take_along_axis(x, 1 - (x % 2)), int64, shape, {1, 0, 3, 2}));
  EXPECT_TRUE(holds(x.at({ellipsis, 1}).set(9), int64, shape, {0, 9, 2, 9}));
  EXPECT_REFUSED(ShapeError, "rank 65", expand_dims(x));
  EXPECT_REFUSED(ShapeError, "rank 65", x[newaxis]);
}

TEST(Edges, MoreThanTwoToThe31ElementsAreAddressed) {
  constexpr std::int64_t count = (std::int64_t{1} << 31) + 9;
  // Pages of zeros that are only read take no memory.
  const std::shared_ptr<bool> memory(static_cast<bool*>(std::calloc(count, 1)), std::free);
  ASSERT_NE(memory, nullptr);
  memory.get()[count - 2] = true;
  const Tensor flags = borrow(memory.get(), {count});
  EXPECT_TRUE(flags.item<bool>({count - 2}));
  EXPECT_TRUE(holds(flags[Slice{-3}], bool_, {false, true, false}));
  EXPECT_TRUE(holds(take(flags, tensor({-2, -1})), bool_, {true, false}));
  EXPECT_TRUE(holds(any(flags), bool_, {}, {true}));
}

}  // namespace
}  // namespace tenfold::op_tests
