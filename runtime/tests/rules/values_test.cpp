#include <array>
#include <cstring>
#include <memory>
#include <utility>

#include "runtime/src/core/tensor_impl.h"

#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

/// Unlike `data()`, this does not block the buffer's reuse.
const void* address_of(const Tensor& x) { return TensorImpl::of(x).data; }

TEST(Updates, ASoleOwnerIsUpdatedInPlace) {
  Tensor x = tensor({1.0, 2.0, 3.0});
  const void* const buffer = address_of(x);
  x += 1;
  x *= tensor({2, 3, 4});
  x.assign(0, -1);
  x = std::move(x).at(tensor({2})).add(4);
  EXPECT_EQ(address_of(x), buffer);
  EXPECT_TRUE(holds(x, float64, {-1, 9, 20}));
}

TEST(Updates, OtherHandlesViewsAndExportsKeepTheOldValue) {
  Tensor x = tensor({1.0, 2.0});
  const Tensor handle = x;
  x += 10;
  const Tensor view = x[Slice{1}];
  x.assign(1, 0);
  const void* const exported = x.data();
  x -= 1;
  EXPECT_NE(address_of(x), exported);
  EXPECT_TRUE(holds(handle, float64, {1, 2}));
  EXPECT_TRUE(holds(view, float64, {12}));
  EXPECT_TRUE(holds(x, float64, {10, -1}));
}

TEST(Updates, AValueMayOverlapItsTarget) {
  Tensor x = arange(4);
  x += x;
  x += flip(x);
  x -= arange(4);
  x.assign(Slice{.step = -1}, x);
  EXPECT_TRUE(holds(x, int64, {3, 4, 5, 6}));
  Tensor repeated = broadcast_to(scalar(1), {2});
  repeated += arange(2);
  EXPECT_TRUE(holds(repeated, int64, {1, 2}));
}

TEST(Updates, KeepTheShapeAndDtypeOrChangeNothing) {
  Tensor x = tensor({1.0F, 2.0F});
  x /= tensor({2.0, 4.0});
  EXPECT_REFUSED(ShapeError, "[2, 2]", x += ones({2, 2}));
  EXPECT_REFUSED(DTypeError, "complex64", x *= i1);
  EXPECT_REFUSED(IndexError, "assign", x.assign(tensor({0, 2}), 9));
  EXPECT_TRUE(holds(x, float32, {0.5, 0.5}));
  Tensor n = tensor({7});
  n %= 4;
  EXPECT_REFUSED(DTypeError, "float64", n /= 2);
  EXPECT_TRUE(holds(n, int32, {3}));
}

TEST(ForeignMemory, IsReadInAnyLayout) {
  const std::array<double, 6> data = {1, 2, 3, 4, 5, 6};
  const Tensor columns = borrow(data.data(), {2, 3}, Order::ColumnMajor);
  EXPECT_EQ(columns.data(), data.data());
  EXPECT_EQ(columns.to_vector<double>(), (std::vector<double>{1, 3, 5, 2, 4, 6}));
  EXPECT_TRUE(holds(borrow(&data[5], {3}, Strides{-2}), float64, {6, 4, 2}));
  EXPECT_TRUE(holds(tensor(data, {3, 2}, Order::ColumnMajor), float64, {3, 2}, {1, 4, 2, 5, 3, 6}));
  EXPECT_REFUSED(ShapeError, "strides [1, 1]", borrow(data.data(), {6}, Strides{1, 1}));
  EXPECT_REFUSED(ShapeError, "overflows", borrow(data.data(), {2}, Strides{INT64_MIN}));
  EXPECT_REFUSED(ArgumentError, "null", borrow(nullptr, float64, {1}));
}

TEST(ForeignMemory, ThatIsUnalignedCanBeCopiedButNotBorrowed) {
  const std::array<double, 4> values = {1, 2, 3, 4};
  alignas(8) std::array<char, 33> bytes = {};
  std::memcpy(&bytes[1], values.data(), sizeof(values));
  EXPECT_TRUE(holds(copy_from(&bytes[1], float64, {2, 2}, Order::ColumnMajor), float64, {2, 2},
                    {1, 3, 2, 4}));
  EXPECT_REFUSED(ArgumentError, "aligned", borrow(&bytes[1], float64, {4}));
}

TEST(ForeignMemory, IsNeverWrittenAndOnlyViewsGoOnBorrowing) {
  std::array<double, 2> data = {1, 2};
  const Tensor x = borrow(data.data(), {2});
  Tensor updated = borrow(data.data(), {2});
  updated *= 1;
  Tensor assigned = borrow(data.data(), {2});
  assigned.assign(0, 7);
  EXPECT_EQ(data[0], 1);
  const std::vector<Tensor> results = {updated,
                                       astype(x, float64),
                                       real(x),
                                       conj(x),
                                       +x,
                                       pow(x, 1),
                                       clip(x, {}),
                                       concat({x}),
                                       roll(x, 2),
                                       tile(x, {1}),
                                       tile(x, {3, 1})[2],
                                       repeat(x, 1),
                                       repeat(x[newaxis], 3, 0)[2],
                                       pad(x, {{0, 0}}),
                                       sum(x, {}),
                                       copy(x),
                                       stack({x})[0],
                                       x[scalar(true)][0],
                                       x.at(Slice{0, 0}).set(1),
                                       zeros({2}).at(Slice{}).set(x),
                                       dynamic_slice(x, {0}, {2})};
  const Tensor view = flip(x);
  data = {8, 9};
  for (const Tensor& result : results) EXPECT_TRUE(holds(result, float64, {1, 2}));
  EXPECT_TRUE(holds(view, float64, {9, 8}));
}

TEST(ForeignMemory, ItsOwnerLivesUntilTheLastViewGoes) {
  auto owner = std::make_shared<std::array<float, 2>>();
  const std::weak_ptr<void> watch = owner;
  Tensor view = borrow(owner->data(), {2}, Order::RowMajor, owner)[1];
  owner.reset();
  EXPECT_FALSE(watch.expired());
  view = view + 1;
  EXPECT_TRUE(watch.expired());
}

}  // namespace
}  // namespace tenfold::op_tests
