#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

constexpr std::int64_t giant = std::int64_t{1} << 40;

TEST(Errors, ShapesThatDoNotFitAreNamed) {
  const Tensor x = ones({2, 3});
  const Tensor y = ones({4});
  EXPECT_REFUSED(ShapeError, "add: shapes [2, 3] and [4] do not broadcast", x + y);
  EXPECT_REFUSED(ShapeError, "greater: shapes", x > y);
  EXPECT_REFUSED(ShapeError, "has 6 elements, but shape [5] has 5", reshape(x, {5}));
  EXPECT_REFUSED(ShapeError, "in place of -1", reshape(x, {4, -1}));
  EXPECT_REFUSED(ShapeError, "only one extent", reshape(x, {-1, -1}));
  EXPECT_REFUSED(ShapeError, "negative extent", reshape(x, {-2, -3}));
  EXPECT_REFUSED(ShapeError, "zeros: shape [-1] has a negative extent", zeros({-1}));
  EXPECT_REFUSED(ShapeError, "does not broadcast to shape [3]", broadcast_to(x, {3}));
  EXPECT_REFUSED(ShapeError, "matmul: axis 1 of shape [2, 3] has extent 3", matmul(x, y));
  EXPECT_REFUSED(ShapeError, "batch axes", matmul(ones({2, 1, 1}), ones({3, 1, 1})));
  EXPECT_REFUSED(ShapeError, "batch axis 0", dot_general(x, y, {{}, {}, {0}, {0}}));
  EXPECT_REFUSED(ShapeError, "(operand 1)", concat({x, y}));
  EXPECT_REFUSED(ShapeError, "stack: shapes", stack({x, y}));
  EXPECT_REFUSED(ShapeError, "crop more", pad(y, {{-3, -2}}));
  EXPECT_REFUSED(ShapeError, "interior -1", pad(y, {{0, 0, -1}}));
  EXPECT_REFUSED(ShapeError, "but 1 were given", tensor({1.0}, {2}));
  EXPECT_REFUSED(ShapeError, "tril: shape [4]", tril(y));
  EXPECT_REFUSED(ShapeError, "masked_softmax: shape [4]", masked_softmax(x, y > 0));
  EXPECT_REFUSED(ShapeError, "at.set: shape [4]", x.at(0).set(y));
}

TEST(Errors, BadAxesAreNamed) {
  const Tensor x = ones({2, 3});
  EXPECT_REFUSED(ShapeError, "sum: axis 2 is out of range for rank 2", sum(x, 2));
  EXPECT_REFUSED(ShapeError, "softmax: axis -3", softmax(x, -3));
  EXPECT_REFUSED(ShapeError, "axis 1 is repeated", max(x, {1, -1}));
  EXPECT_REFUSED(ShapeError, "one entry for each axis", permute_dims(x, {0}));
  EXPECT_REFUSED(ShapeError, "does not have extent 1", squeeze(x, 0));
  EXPECT_REFUSED(ShapeError, "repeated", dot_general(x, x, {{0}, {0}, {0}, {0}}));
  EXPECT_REFUSED(ShapeError, "diagonal: axis 0 is repeated", diagonal(x, {.axis2 = 0}));
}

TEST(Errors, BadDimensionNumbersAreNamed) {
  const Tensor x = ones({3, 4});
  const Tensor indices = zeros({2, 1}, int64);
  EXPECT_REFUSED(ShapeError, "slice_sizes [1, 5] do not fit",
                 gather(x, indices, {{1}, {0}, {0}}, {1, 5}));
  EXPECT_REFUSED(ShapeError, "must be 1", gather(x, indices, {{1}, {0}, {0}}, {2, 4}));
  EXPECT_REFUSED(ShapeError, "must be 1", gather(x, indices, {{1}, {0}, {0}}, {0, 4}));
  EXPECT_REFUSED(ShapeError, "axis 2 in offset_dims", gather(x, indices, {{2}, {0}, {0}}, {1, 4}));
  EXPECT_REFUSED(ShapeError, "must be ascending", gather(x, indices, {{2, 1}, {}, {0}}, {1, 4}));
  EXPECT_REFUSED(ShapeError, "start_index_map [0, 1]",
                 gather(x, indices, {{1}, {0}, {0, 1}}, {1, 4}));
  EXPECT_REFUSED(ShapeError, "one entry for each axis", gather(x, indices, {{1}, {}, {0}}, {1, 4}));
  EXPECT_REFUSED(ShapeError, "same extents", gather(x, indices, {{}, {1}, {1}, {0}, {0}}, {1, 1}));
  EXPECT_REFUSED(ShapeError, "is in both", gather(x, indices, {{}, {1}, {0}, {0}, {0}}, {1, 1}));
  EXPECT_REFUSED(ShapeError, "updates have shape [2, 5]",
                 scatter(x, indices, ones({2, 5}), {{1}, {0}, {0}}));
  EXPECT_REFUSED(ShapeError, "updates have shape [1, 4]",
                 scatter(x, indices, ones({1, 4}), {{1}, {0}, {0}}));
  EXPECT_REFUSED(DTypeError, "indices must be integers",
                 gather(x, ones({2, 1}), {{1}, {0}, {0}}, {1, 4}));
}

TEST(Errors, BadDtypesAreNamed) {
  const Tensor z = ones({2}, complex64);
  const Tensor flags = ones({2}, bool_);
  EXPECT_REFUSED(DTypeError, "greater: does not take complex64", z > 1);
  EXPECT_REFUSED(DTypeError, "max: does not take complex64", max(z));
  EXPECT_REFUSED(DTypeError, "argmin: does not take complex64", argmin(z));
  EXPECT_REFUSED(DTypeError, "erf: does not take complex64", erf(z));
  EXPECT_REFUSED(DTypeError, "sigmoid: does not take complex64", sigmoid(z));
  EXPECT_REFUSED(DTypeError, "remainder: does not take complex64", z % 2);
  EXPECT_REFUSED(DTypeError, "real()", astype(z, float32));
  EXPECT_REFUSED(DTypeError, "real()", full({1}, i1, float64));
  EXPECT_REFUSED(DTypeError, "logical_xor", flags - true);
  EXPECT_REFUSED(DTypeError, "negative: does not take bool", -flags);
  EXPECT_REFUSED(DTypeError, "does not take float64", tensor({1.0}) & flags);
  EXPECT_REFUSED(DTypeError, "cannot update a tensor of int32", tensor({1}).at(0).add(0.5));
}

TEST(Errors, BadArgumentsAreNamed) {
  EXPECT_REFUSED(ArgumentError, "holds nothing", Tensor() + 1);
  EXPECT_REFUSED(ArgumentError, "step", arange(0, 1, 0));
  EXPECT_REFUSED(ArgumentError, "finite", arange(inf));
  EXPECT_REFUSED(ArgumentError, "step", ones({2})[Slice{.step = 0}]);
  EXPECT_REFUSED(ArgumentError, "at least one", concat({}));
  EXPECT_REFUSED(ArgumentError, "epsilon", layer_norm(ones({2}), {.epsilon = -1}));
  EXPECT_REFUSED(ShapeError, "symbolic", zeros({symbol("n")}));
  EXPECT_REFUSED(ShapeError, "symbolic", broadcast_to(scalar(1), {symbol("n")}));
}

TEST(Errors, SizesThatOverflowAreRefused) {
  const Tensor wide = broadcast_to(scalar(1.0), {giant});
  EXPECT_REFUSED(ShapeError, "overflows", zeros({giant, giant}));
  EXPECT_REFUSED(ShapeError, "overflows", zeros({0, giant, giant}));
  EXPECT_REFUSED(ShapeError, "overflows", zeros({giant << 21}));
  EXPECT_REFUSED(ShapeError, "overflows", wide + expand_dims(wide, 1));
  EXPECT_REFUSED(ShapeError, "overflows", tensordot(wide, wide, 0));
  EXPECT_REFUSED(ShapeError, "overflows", pad(wide, {{0, 0, giant}}));
  EXPECT_REFUSED(ShapeError, "overflows", pad(wide, {{INT64_MAX, INT64_MAX}}));
  EXPECT_REFUSED(ShapeError, "overflows", reshape(zeros({0}), {giant, giant, 0}));
  EXPECT_REFUSED(ShapeError, "overflows", arange(INT64_MIN, INT64_MAX));
  EXPECT_REFUSED(ShapeError, "overflows", arange(1e300));
}

TEST(Errors, AFailedAllocationNamesItsSize) {
  EXPECT_REFUSED(MemoryError, "to_vector",
                 broadcast_to(scalar(1.0), {giant << 17}).to_vector<double>());
  EXPECT_REFUSED(MemoryError, "1152921504606846976", zeros({giant << 17}));
  EXPECT_REFUSED(MemoryError, "1152921504606846976", exp(broadcast_to(scalar(1.0), {giant << 17})));
}

}  // namespace
}  // namespace tenfold::op_tests
