#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

TEST(Reductions, TakeAnySetOfAxes) {
  const Tensor x = counting({2, 3}) + 1;
  EXPECT_TRUE(holds(sum(x), int64, {}, {21}));
  EXPECT_TRUE(holds(sum(x, -1), int64, {6, 15}));
  EXPECT_TRUE(holds(sum(x, {1, 0}, {.keepdims = true}), int64, {1, 1}, {21}));
  EXPECT_TRUE(holds(sum(x, {}), int64, {2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(prod(x, 0), int64, {4, 10, 18}));
  EXPECT_TRUE(holds(max(x, 1, {.keepdims = true}), int64, {2, 1}, {3, 6}));
  EXPECT_TRUE(holds(min(x, 0), int64, {1, 2, 3}));
  EXPECT_TRUE(holds(mean(x, 0), float64, {2.5, 3.5, 4.5}));
  EXPECT_TRUE(holds(sum_squares(x, 1), int64, {14, 77}));
  EXPECT_TRUE(holds(any(x > 5, 1), bool_, {false, true}));
  EXPECT_TRUE(holds(all(x - 1, 1), bool_, {false, true}));
}

TEST(Reductions, SquareTheModulusAndAverageEachPartAlone) {
  EXPECT_TRUE(holds(sum_squares(tensor({3.0 + (4.0 * i1), i1})), float64, {}, {26}));
  EXPECT_TRUE(holds(mean(tensor({std::complex(inf, 1.0), 3.0 * i1})), complex128, {},
                    {std::complex(inf, 2.0)}));
}

TEST(Reductions, CountLargeMasksInPieces) {
  const Tensor mask = broadcast_to(tensor({true, false, true}), {700'001, 3});
  EXPECT_TRUE(holds(sum(mask), int64, {}, {1'400'002}));
  EXPECT_TRUE(holds(sum(mask, 0), int64, {700'001, 0, 700'001}));
  EXPECT_TRUE(holds(prod(broadcast_to(tensor({-1}), {2'100'001})), int64, {}, {-1}));
}

TEST(Argmax, GivesTheFirstExtremeOrTheFirstNan) {
  const Tensor x = tensor({1.0, 7.0, 7.0, -inf, nan, nan}, {2, 3});
  EXPECT_TRUE(holds(argmax(x, 1), int64, {1, 1}));
  EXPECT_TRUE(holds(argmin(x, 0, {.keepdims = true}), int64, {1, 3}, {1, 1, 1}));
  EXPECT_TRUE(holds(argmax(x), int64, {}, {4}));
  EXPECT_TRUE(holds(argmin(x, {}, {.keepdims = true}), int64, {1, 1}, {4}));
  EXPECT_TRUE(holds(argmax(matrix_transpose(x)), int64, {}, {3}));
}

TEST(Matmul, TreatsVectorsAndBatchesAsNumPyDoes) {
  const Tensor a = counting({2, 3}, float64);
  const Tensor v = tensor({1.0, 10.0, 100.0});
  EXPECT_TRUE(holds(matmul(a, matrix_transpose(a)), float64, {2, 2}, {5, 14, 14, 50}));
  EXPECT_TRUE(holds(matmul(a, v), float64, {210, 543}));
  EXPECT_TRUE(holds(matmul(v, v), float64, {}, {10101}));
  EXPECT_TRUE(holds(matmul(v, counting({2, 3, 1})), float64, {2, 1}, {210, 543}));
  EXPECT_TRUE(holds(matmul(counting({2, 1, 1, 2}), counting({3, 2, 1})), int64, {2, 3, 1, 1},
                    {1, 3, 5, 3, 13, 23}));
  EXPECT_TRUE(holds(matmul(a, counting({2, 3, 1})), float64, {2, 2, 1}, {5, 14, 14, 50}));
}

TEST(Matmul, OfBoolsIsReachability) {
  const Tensor edges = tensor({true, true, false, true}, {2, 2});
  EXPECT_TRUE(holds(matmul(edges, edges), bool_, {2, 2}, {true, true, false, true}));
}

TEST(DotGeneral, PutsBatchAxesFirstAndConjugates) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(holds(dot_general(x, x, {{0}, {0}, {-1}, {1}}), int64, {9, 17, 29}));
  const Tensor z = tensor({1.0 + i1, 2.0 * i1});
  const Tensor w = tensor({1.0, 1.0});
  EXPECT_TRUE(holds(dot_general(z, z, {{0}, {0}}, {.conjugate_lhs = true}), complex128, {}, {6}));
  EXPECT_TRUE(holds(dot_general(w, z, {{0}, {0}}, {.conjugate_rhs = true}), complex128, {},
                    {1.0 - (3.0 * i1)}));
}

TEST(Tensordot, TakesACountOrPairs) {
  const Tensor x = counting({2, 2});
  EXPECT_TRUE(holds(tensordot(x, x), int64, {}, {14}));
  EXPECT_TRUE(holds(tensordot(x, x, {0, 1}, {1, 0}), int64, {}, {13}));
  EXPECT_TRUE(holds(tensordot(x[1], x[1], 0), int64, {2, 2}, {4, 6, 6, 9}));
}

}  // namespace
}  // namespace tenfold::op_tests
