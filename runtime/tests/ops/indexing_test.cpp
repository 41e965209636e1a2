#include <type_traits>

#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

static_assert(!std::is_assignable_v<Tensor, Tensor>, "x[i] = y would be lost");
static_assert(!std::is_convertible_v<double, Tensor> && !std::is_constructible_v<bool, Tensor>);

TEST(BasicIndex, GivesAView) {
  const Tensor x = counting({2, 3, 4});
  EXPECT_TRUE(holds(x[{1, -1, 2}], int64, {}, {22}));
  EXPECT_TRUE(holds(x[{ellipsis, newaxis, 1}], int64, {2, 3, 1}, {1, 5, 9, 13, 17, 21}));
  EXPECT_TRUE(holds(x[{0, Slice{.step = -2}, Slice{1, 3}}], int64, {2, 2}, {9, 10, 1, 2}));
  EXPECT_EQ(x[1].data(), x.span<std::int64_t>().data() + 12);
}

TEST(TensorIndex, AdjacentItemsStayInPlaceAndSeparatedOnesLead) {
  const Tensor x = counting({2, 3, 4});
  const Tensor pair = tensor({0, -1});
  EXPECT_TRUE(holds(x[{Slice{}, pair, pair}], int64, {2, 2}, {0, 11, 12, 23}));
  EXPECT_TRUE(holds(x[{pair, Slice{}, pair}], int64, {2, 3}, {0, 4, 8, 15, 19, 23}));
  EXPECT_TRUE(holds(x[{1, Slice{}, pair}], int64, {2, 3}, {12, 16, 20, 15, 19, 23}));
  EXPECT_TRUE(holds(x[{Slice{}, pair, ellipsis, pair}], int64, {2, 2}, {0, 12, 11, 23}));
  EXPECT_TRUE(holds(x[{Slice{}, pair, newaxis, 0}], int64, {2, 2, 1}, {0, 12, 8, 20}));
  EXPECT_TRUE(holds(x[{0, expand_dims(pair, 1), pair}], int64, {2, 2}, {0, 3, 8, 11}));
}

TEST(MaskIndex, SelectsInRowMajorOrder) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(holds(x[x % 2 == 1], int64, {1, 3, 5}));
  EXPECT_TRUE(holds(matrix_transpose(x)[matrix_transpose(x > 1)], int64, {3, 4, 2, 5}));
  EXPECT_TRUE(holds(x[{Slice{}, tensor({true, false, true})}], int64, {2, 2}, {0, 2, 3, 5}));
  EXPECT_TRUE(holds(x[x > 9], int64, {}));
  EXPECT_EQ(x[scalar(true)].shape(), (Shape{1, 2, 3}));
  EXPECT_EQ((x[{Slice{}, scalar(false)}].shape()), (Shape{2, 0, 3}));
}

TEST(At, UpdatesSlicesOfAnyStep) {
  const Tensor x = zeros({2, 4}, int64);
  EXPECT_TRUE(holds(x.at({1, Slice{1, 3}}).set(7), int64, {2, 4}, {0, 0, 0, 0, 0, 7, 7, 0}));
  EXPECT_TRUE(holds(x.at({Slice{}, Slice{.step = -2}}).set(tensor({1, 2})), int64, {2, 4},
                    {0, 2, 0, 1, 0, 2, 0, 1}));
  EXPECT_TRUE(
      holds(x.at(ellipsis).add(counting({1, 1, 4})), int64, {2, 4}, {0, 1, 2, 3, 0, 1, 2, 3}));
  EXPECT_TRUE(holds(x.at(Slice{2, 2}).set(1), int64, {2, 4}, {0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_TRUE(holds(scalar(1).at({}).set(2.9), int64, {}, {2}));
}

TEST(At, UpdatesThroughTensorsAndMasks) {
  const Tensor x = counting({2, 3});
  const Tensor ends = tensor({-1, 0});
  EXPECT_TRUE(holds(x.at({Slice{.step = -1}, ends}).set(counting({2, 2}) + 10), int64, {2, 3},
                    {13, 1, 12, 11, 4, 10}));
  EXPECT_TRUE(holds(x.at(x > 3).set(-1), int64, {2, 3}, {0, 1, 2, 3, -1, -1}));
  EXPECT_TRUE(holds(x.at(x > 3).add(tensor({10, 20})), int64, {2, 3}, {0, 1, 2, 3, 14, 25}));
  EXPECT_TRUE(holds(x.at({1, x[0] != 1}).add(10), int64, {2, 3}, {0, 1, 2, 13, 4, 15}));
  EXPECT_TRUE(holds((x[0] == 0).at(tensor({0, 1, 1})).add(true), bool_, {true, true, false}));
}

TEST(Take, ReadsAlongAnAxisOrTheFlattenedTensor) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(holds(take(x, tensor({-1, 0}), 1), int64, {2, 2}, {2, 0, 5, 3}));
  EXPECT_TRUE(holds(take(x, tensor({4, 1}, {2, 1})), int64, {2, 1}, {4, 1}));
  EXPECT_TRUE(holds(take_along_axis(x, tensor({2, -3}, {2, 1})), int64, {2, 1}, {2, 3}));
  EXPECT_TRUE(
      holds(take_along_axis(x, tensor({1, 0}, {2, 1}), 0), int64, {2, 3}, {3, 4, 5, 0, 1, 2}));
  EXPECT_TRUE(
      holds(take_along_axis(x[Slice{1, 2}], tensor({2, 0}, {2, 1})), int64, {2, 1}, {5, 3}));
}

TEST(Gather, FindsIndexVectorsOnAnyAxis) {
  const Tensor x = counting({3, 4});
  const Tensor corners = tensor({0, 1, 2, 0}, {2, 2});
  const GatherDimensions rows{
      .offset_dims = {1}, .collapsed_slice_dims = {0}, .start_index_map = {0, 1}};
  EXPECT_TRUE(holds(gather(x, corners, rows, {1, 2}), int64, {2, 2}, {1, 2, 8, 9}));
  GatherDimensions columns = rows;
  columns.index_vector_dim = 0;
  EXPECT_TRUE(holds(gather(x, corners, columns, {1, 2}), int64, {2, 2}, {2, 3, 4, 5}));
  const GatherDimensions batched{.collapsed_slice_dims = {1},
                                 .start_index_map = {1},
                                 .operand_batching_dims = {0},
                                 .start_indices_batching_dims = {1},
                                 .index_vector_dim = 0};
  EXPECT_TRUE(holds(gather(x, tensor({3, 0, 1}, {1, 3}), batched, {1, 1}), int64, {3, 4, 9}));
}

TEST(Scatter, FollowsBatchingAxes) {
  const ScatterDimensions batched{.inserted_window_dims = {-1},
                                  .scatter_dims_to_operand_dims = {1},
                                  .input_batching_dims = {0},
                                  .scatter_indices_batching_dims = {0},
                                  .index_vector_dim = 1};
  EXPECT_TRUE(
      holds(scatter(ones({2, 2}), tensor({1, 0}), tensor({5, 6}), batched, {ScatterMode::Add}),
            float64, {2, 2}, {1, 6, 7, 1}));
}

}  // namespace
}  // namespace tenfold::op_tests
