#include <algorithm>

#include "runtime/tests/ops/expectations.h"
#include "tenfold/dynamic_sizes.h"
#include "tenfold/sorting.h"

namespace tenfold::op_tests {
namespace {

TEST(Views, MoveAxesWithoutCopying) {
  const Tensor x = counting({2, 1, 3});
  const Tensor moved = permute_dims(x, {-1, 0, 1});
  EXPECT_TRUE(holds(moved, int64, {3, 2, 1}, {0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(moved.data(), x.data());
  EXPECT_TRUE(holds(moveaxis(x, {0, 1}, {-1, 0}), int64, {1, 3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(holds(matrix_transpose(squeeze(x)), int64, {3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(expand_dims(x, {0, -1}).shape(), (Shape{1, 2, 1, 3, 1}));
  EXPECT_EQ(squeeze(x, 1).data(), x.data());
}

TEST(Reshape, KeepsRowMajorOrderForAnyLayout) {
  const Tensor base = counting({4, 3, 4});
  const std::vector<Tensor> sources = {
      base[Slice{0, 2}], base[Slice{.step = -2}], base[{ellipsis, Slice{.step = 2}}],
      base[{ellipsis, Slice{0, 2}}], broadcast_to(base[0], {2, 3, 4})};
  const std::vector<Shape> shapes = {{24}, {6, 4}, {4, 6}, {2, 1, 12}, {3, 2, 2, 2}, {1, 8, 3, 1}};
  for (const Tensor& source : sources) {
    AxisList order = {0, 1, 2};
    for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
      const Tensor x = permute_dims(source, order);
      const std::vector<std::int64_t> flat = x.to_vector<std::int64_t>();
      for (const Shape& shape : shapes) {
        EXPECT_TRUE(holds(reshape(x, shape), int64, shape, {flat.begin(), flat.end()}));
      }
    }
  }
}

TEST(Reshape, IsAViewWhereStridesAllow) {
  const Tensor x = counting({4, 6});
  EXPECT_EQ(reshape(x, {3, -1}).data(), x.data());
  EXPECT_EQ(reshape(x[{ellipsis, Slice{.step = 2}}], {12}).data(), x.data());
  EXPECT_EQ(reshape(matrix_transpose(x), {2, 3, 2, 2}).data(), x.data());
  EXPECT_NE(reshape(matrix_transpose(x), {24}).data(), x.data());
}

TEST(Broadcast, RepeatsAlongAnyAxes) {
  EXPECT_TRUE(holds(broadcast_to(counting({2, 1}), {1, 2, 2}), int64, {1, 2, 2}, {0, 0, 1, 1}));
  EXPECT_TRUE(holds(broadcast_in_dim(counting({2, 2}), {2, 2, 2}, {2, 0}), int64, {2, 2, 2},
                    {0, 2, 0, 2, 1, 3, 1, 3}));
  EXPECT_EQ(broadcast_shapes({{3, 1}, {0}, {2, 1, 1}}), (Shape{2, 3, 0}));
}

TEST(Slice, PicksWhatPythonWould) {
  const Tensor x = arange(6);
  EXPECT_TRUE(holds(slice(x, {{1, -1, 2}}), int64, {1, 3}));
  EXPECT_TRUE(holds(slice(x, {{.step = -2}}), int64, {5, 3, 1}));
  EXPECT_TRUE(holds(slice(x, {{100, -100, -4}}), int64, {5, 1}));
  EXPECT_TRUE(holds(slice(x, {{-100, 100, INT64_MAX}}), int64, {0}));
  EXPECT_TRUE(holds(slice(x, {{.step = INT64_MIN}}), int64, {5}));
  EXPECT_TRUE(holds(slice(x, {{4, 2}}), int64, {}));
  EXPECT_TRUE(holds(slice(x, {{-100, {}, -1}}), int64, {}));
  EXPECT_TRUE(holds(flip(counting({2, 2})), int64, {2, 2}, {3, 2, 1, 0}));
  EXPECT_TRUE(holds(flip(counting({2, 2}), -1), int64, {2, 2}, {1, 0, 3, 2}));
}

TEST(Pad, AddsEdgesAndGapsAndCrops) {
  const Tensor x = tensor({1, 2, 3});
  EXPECT_TRUE(holds(pad(x, {{1, 2}}), int32, {0, 1, 2, 3, 0, 0}));
  EXPECT_TRUE(holds(pad(x, {{0, 1, 1}}, {.value = 9}), int32, {1, 9, 2, 9, 3, 9}));
  EXPECT_TRUE(holds(pad(x, {{-1, -1, 1}}), int32, {0, 2, 0}));
  EXPECT_TRUE(holds(pad(x, {{-4, 2}}, {.value = scalar(7)}), int32, {7}));
  EXPECT_TRUE(holds(pad(ones({1, 1}), {{0, 1}}), float64, {2, 2}, {1, 0, 0, 0}));
  EXPECT_TRUE(holds(pad(zeros({0}), {{1, 1, 5}}, {.value = 2}), float64, {2, 2}));
}

TEST(Join, PromotesAndKeepsOrder) {
  const Tensor x = counting({2, 2});
  EXPECT_TRUE(holds(concat({x, full({2, 1}, 0.5)}, -1), float64, {2, 3}, {0, 1, 0.5, 2, 3, 0.5}));
  EXPECT_TRUE(holds(concat({x, scalar(9)}, std::nullopt), int64, {0, 1, 2, 3, 9}));
  EXPECT_TRUE(holds(stack({x[0], x[1]}, 1), int64, {2, 2}, {0, 2, 1, 3}));
  EXPECT_TRUE(holds(stack(unstack(arange(7))), int64, {0, 1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(unstack(x, -1).at(1), int64, {1, 3}));
}

TEST(Roll, WrapsAnyShift) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(holds(roll(x, 1), int64, {2, 3}, {5, 0, 1, 2, 3, 4}));
  EXPECT_TRUE(holds(roll(x, -4, 1), int64, {2, 3}, {1, 2, 0, 4, 5, 3}));
  EXPECT_TRUE(holds(roll(x, {1, 1}, {0, 1}), int64, {2, 3}, {5, 3, 4, 2, 0, 1}));
  // -2^63 is 1 more than a multiple of 3.
  EXPECT_TRUE(holds(roll(x[0], INT64_MIN), int64, {2, 0, 1}));
}

TEST(Triangles, ZeroTheOtherSideEvenOfNan) {
  const Tensor x = tensor({1.0, nan, 3.0, 4.0, 5.0, 6.0}, {2, 3});
  EXPECT_TRUE(holds(tril(x), float64, {2, 3}, {1, 0, 0, 4, 5, 0}));
  EXPECT_TRUE(holds(triu(x, 2), float64, {2, 3}, {0, 0, 3, 0, 0, 0}));
  EXPECT_TRUE(holds(triu(ones({2, 1, 1}, bool_), INT64_MIN), bool_, {2, 1, 1}, {true, true}));
}

TEST(Diagonals, AreExtractedAndEmbedded) {
  const Tensor x = counting({3, 4});
  EXPECT_TRUE(holds(diag(x), int64, {0, 5, 10}));
  EXPECT_TRUE(holds(diag(x, 2), int64, {2, 7}));
  EXPECT_TRUE(holds(diag(x, -2), int64, {8}));
  EXPECT_TRUE(holds(diag(x, INT64_MAX), int64, {}));
  EXPECT_TRUE(holds(diagonal(counting({2, 2, 2}), {.offset = 1, .axis1 = 2, .axis2 = 0}), int64,
                    {2, 1}, {4, 6}));
  EXPECT_TRUE(holds(trace(x), int64, {}, {15}));
  EXPECT_TRUE(holds(diag(tensor({inf, 2.0})), float64, {2, 2}, {inf, 0, 0, 2}));
  EXPECT_TRUE(holds(diag(tensor({1, 2}), -1), int32, {3, 3}, {0, 0, 0, 1, 0, 0, 0, 2, 0}));
  EXPECT_TRUE(
      holds(embed_diagonal(tensor({1, 2}, {2, 1}), 1), int32, {2, 2, 2}, {0, 1, 0, 0, 0, 2, 0, 0}));
}

TEST(GreatestRank, LeavesRoomToSortTileAndRepeat) {
  const auto shape_of_rows = [](Dim rows, Dim columns) {
    Shape shape = Shape::filled(max_rank, 1);
    shape.front() = rows;
    shape.back() = columns;
    return shape;
  };
  const Tensor x = tensor({3, 1, 2, 4}, shape_of_rows(2, 2));
  EXPECT_TRUE(holds(sort(x), int32, x.shape(), {1, 3, 2, 4}));
  EXPECT_TRUE(holds(top_k(x, 1, {.axis = 0}).values, int32, shape_of_rows(1, 2), {3, 4}));
  EXPECT_TRUE(holds(tile(x, {2}), int32, shape_of_rows(2, 4), {3, 1, 3, 1, 2, 4, 2, 4}));
  EXPECT_TRUE(holds(repeat(x, 2, -1), int32, shape_of_rows(2, 4), {3, 3, 1, 1, 2, 2, 4, 4}));
  EXPECT_TRUE(holds(repeat(x, 2, 0), int32, shape_of_rows(4, 2), {3, 1, 3, 1, 2, 4, 2, 4}));
}

TEST(DynamicTruncate, KeepsAllForAnUnsignedSizeWithItsTopBitSet) {
  const Tensor x = counting({3});
  EXPECT_TRUE(holds(dynamic_truncate(x, 0, UINT64_MAX), int64, {0, 1, 2}));
  EXPECT_TRUE(holds(dynamic_truncate(x, 0, scalar(UINT64_MAX)), int64, {0, 1, 2}));
  EXPECT_TRUE(holds(dynamic_truncate(x, 0, scalar(UINT32_MAX, uint32)), int64, {0, 1, 2}));
}

}  // namespace
}  // namespace tenfold::op_tests
