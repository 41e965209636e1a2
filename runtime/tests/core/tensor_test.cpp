#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

TEST(Access, IsTypedAndBoundsChecked) {
  const Tensor x = counting({2, 3}, float32);
  EXPECT_EQ(x.item<float>({-1, 1}), 4.0F);
  EXPECT_TRUE((x[{0, 2}].item().identical(2.0)));
  EXPECT_EQ(x.span<float>()[5], 5.0F);
  EXPECT_EQ(tensor(std::vector<bool>{true, false}).to_vector<bool>(),
            (std::vector<bool>{true, false}));
  EXPECT_REFUSED(DTypeError, "holds float32", x.to_vector<double>());
  EXPECT_REFUSED(IndexError, "index 3", x.item<float>({0, 3}));
  EXPECT_REFUSED(IndexError, "one entry for each axis", x.item<float>({0}));
  EXPECT_REFUSED(ShapeError, "6 elements", x.item());
}

TEST(Access, ASpanNeedsContiguousElements) {
  const Tensor transposed = matrix_transpose(counting({2, 2}));
  EXPECT_REFUSED(ArgumentError, "contiguous()", transposed.span<std::int64_t>());
  const Tensor dense = contiguous(transposed);
  EXPECT_EQ(dense.span<std::int64_t>()[1], 2);
  EXPECT_EQ(contiguous(dense).data(), dense.data());
}

TEST(Printing, AlignsElementsAndShowsTheDtype) {
  EXPECT_EQ(to_string(tensor({1.0, -2.5, nan, inf}, {2, 2})),
            "tensor([[  1., -2.5],\n        [ nan,  inf]], dtype=float64)");
  EXPECT_EQ(to_string(counting({2, 1, 1})), "tensor([[[0]],\n\n        [[1]]], dtype=int64)");
  EXPECT_EQ(to_string(scalar(0.1 - i1, complex64)), "tensor(0.1-1.j, dtype=complex64)");
  EXPECT_EQ(to_string(zeros({0, 3}, bool_)), "tensor([], shape=[0, 3], dtype=bool)");
}

TEST(Printing, LeavesOutMostOfALargeTensor) {
  EXPECT_EQ(to_string(arange(2000)),
            "tensor([   0,    1,    2, ..., 1997, 1998, 1999], shape=[2000], dtype=int64)");
  EXPECT_LT(to_string(broadcast_to(scalar(1), Shape::filled(50, 2))).size(), 100'000U);
}

TEST(Printing, AScalarShowsItsKind) {
  EXPECT_EQ(to_string(Scalar(1)), "1");
  EXPECT_EQ(to_string(Scalar(-0.0)), "-0.0");
  EXPECT_EQ(to_string(Scalar(std::complex(0.1, -2.0))), "(0.1-2.0j)");
}

}  // namespace
}  // namespace tenfold::op_tests
