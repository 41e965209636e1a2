#include "tenfold/outputs.h"

#include <complex>
#include <functional>
#include <stdexcept>
#include <vector>

#include "runtime/src/cpu/contraction/library/without_blas.h"
#include "runtime/tests/ops/expectations.h"
#include "runtime/tests/threads/thread_count_scope.h"
#include "tenfold/settings.h"

namespace tenfold::op_tests {
namespace {

using Function = std::function<Tensor()>;

/// Small integers, whose sums and products are exact in any order.
Tensor small(const Shape& shape, DType dtype = float64) {
  const Tensor part = astype(remainder(counting(shape) * 7, 11) - 5, dtype);
  return is_complex(dtype) ? part + (astype(remainder(counting(shape), 3), dtype) * i1) : part;
}

bool are_equal(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && a.dtype() == b.dtype() && all(a == b).item<bool>();
}

/// The bytes of the large temporaries that `action` makes, which the cache then holds.
std::size_t temporary_bytes(const std::function<void()>& action) {
  clear_buffer_cache();
  action();
  return buffer_cache_statistics().bytes;
}

TEST(Outputs, AProductIsScaledAndAddedToColumnMajorMemory) {
  const Tensor a = tensor({1.0, 2.0, 3.0, 4.0}, {2, 2});
  const Tensor b = tensor({1.0, 0.0, 2.0, 0.0, 1.0, 3.0}, {2, 3});
  std::vector<double> c{1, 2, 3, 4, 5, 6};
  compute_into({c.data(), {2, 3}, Order::ColumnMajor}, [&] { return matmul(a, b); },
               {.alpha = 2, .beta = 10});
  EXPECT_EQ(c, (std::vector<double>{12, 26, 34, 48, 66, 96}));
}

TEST(Outputs, GapsAreLeftAloneAndABetaOfZeroNeverReads) {
  std::vector<double> memory{nan, -1, nan, -1, nan};
  copy_into({memory.data() + 4, {3}, Strides{-2}}, tensor({1.0, 2.0, 3.0}), {.alpha = 3});
  EXPECT_EQ(memory, (std::vector<double>{9, -1, 6, -1, 3}));
}

TEST(Outputs, AnAlphaOfZeroKeepsTheNansOfAProduct) {
  const Tensor a = full({100, 100}, nan);
  Tensor c = ones({100, 100});
  compute_into(c, [&] { return matmul(a, a); }, {.alpha = 0, .beta = 1});
  EXPECT_TRUE(all(isnan(c)).item<bool>());
}

TEST(Outputs, ProductsOfEverySizeLayoutAndScaleAreRight) {
  using Number = std::complex<double>;
  struct Sizes {
    std::int64_t m, k, n;
  };
  for (const auto [m, k, n] : {Sizes{3, 2, 4},
                               {70, 60, 50},
                               {200, 90, 1},
                               {1, 90, 200},
                               {3000, 2, 2},
                               {4, 40000, 3},
                               {30, 1, 20},
                               {5, 0, 5}}) {
    const Tensor a = small({m, k}, complex128);
    const Tensor b = small({k, n}, complex128);
    const Tensor product = matmul(conj(a), b);
    for (const Strides& strides : {Strides{n, 1}, {1, m}, {n + 3, 1}, {1, m + 3}, {2 * n, 2}}) {
      for (const OutputOptions& scales :
           {OutputOptions{}, {1, 1}, {Number(2, -1), 0}, {-1, Number(0, 3)}}) {
        std::vector<Number> memory(2 * (m + 3) * (n + 3), scales.beta.identical(0) ? nan : 2);
        compute_into(
            {memory.data(), {m, n}, strides},
            [&] { return dot_general(a, b, {{1}, {0}}, {.conjugate_lhs = true}); }, scales);
        EXPECT_TRUE(are_equal(borrow(memory.data(), {m, n}, strides),
                              (product * scales.alpha) + (ones_like(product) * 2 * scales.beta)))
            << m << ' ' << k << ' ' << n << ' ' << strides[0] << ' ' << to_string(scales.alpha);
      }
    }
  }
}

TEST(Outputs, ProductsAreStillScaledOnceTheBlasHasGone) {
  std::vector<double> a{1, 2, 3, 4};
  std::vector<double> c{1, 2, 3, 4};
  const auto matrix = [](std::vector<double>& memory) {
    return cpu_kernels::Matrix{reinterpret_cast<std::byte*>(memory.data()), 0, 16, 8};
  };
  cpu_kernels::multiply_without_blas(float64, {1, 2, 2, 2, matrix(a), matrix(a), matrix(c)},
                                     {2, 10});
  EXPECT_EQ(c, (std::vector<double>{24, 40, 60, 84}));
}

TEST(Outputs, CommonCasesMakeNoTemporaryOfTheResultsSize) {
  constexpr std::int64_t side = 1024;
  const Tensor x = small({side, side});
  const Tensor tall = small({side, 32});
  const Tensor wide = small({32, side});
  const Tensor pairs = small({2, side, side});
  const Tensor rows = remainder(arange(side) * 5, side);
  const std::vector<Function> functions = {
      [&] { return x * x; },
      [&] { return x + rows[0]; },
      [&] { return where(tall[{ellipsis, Slice{0, 1}}] > 0, x, 3); },
      [&] { return sum(pairs, 0); },
      [&] { return reshape(max(pairs, 0, {.keepdims = true}), {side, side}); },
      [&] { return take(x, rows, 0); },
      [&] { return matmul(tall, wide); },
      [&] { return matrix_transpose(tensordot(tall, wide, 1)); },
      [&] { return matmul(tall[{ellipsis, Slice{0, 1}}], wide[Slice{0, 1}]); },
      [&] { return matrix_transpose(x); },
      [&] { return full({side, side}, 4.0); }};
  std::vector<double> memory(side * (side + 8));
  for (const Function& function : functions) {
    const Tensor value = function();
    for (const Strides& strides : {Strides{side, 1}, {1, side}, {side + 8, 1}}) {
      for (const OutputOptions& scales : {OutputOptions{}, {2, -3}}) {
        std::ranges::fill(memory, 1);
        const Output output(memory.data(), {side, side}, strides);
        SCOPED_TRACE(testing::Message() << &function - functions.data() << ' ' << strides[0]);
        EXPECT_LE(temporary_bytes([&] { compute_into(output, function, scales); }), 2U << 20U);
        EXPECT_TRUE(are_equal(borrow(memory.data(), {side, side}, strides),
                              (value * scales.alpha) + scales.beta));
      }
    }
  }
  EXPECT_GE(temporary_bytes([&] { functions[0](); }), 8U << 20U);
}

TEST(Outputs, ABlockOfAMatrixIsUpdatedFromItsOtherBlocksWithNoTemporary) {
  constexpr std::int64_t side = 1200;
  constexpr std::int64_t panel = 40;
  constexpr std::int64_t rest = side - panel;
  const Tensor before = small({side, side});
  std::vector<double> memory = before.to_vector<double>();
  const Tensor matrix = borrow(memory.data(), {side, side});
  const auto product = [&](const Tensor& x) {
    return matmul(x[{Slice{panel}, Slice{0, panel}}], x[{Slice{0, panel}, Slice{panel}}]);
  };
  const Output corner(memory.data() + (panel * side) + panel, {rest, rest}, {side, 1});
  // Each thread packs a tile of the operands. The product would take 10 MB.
  const ThreadCountScope threads(2);
  EXPECT_LE(
      temporary_bytes([&] { compute_into(corner, [&] { return product(matrix); }, {-1, 1}); }),
      1 << 20);
  EXPECT_TRUE(are_equal(matrix, before.at({Slice{panel}, Slice{panel}}).add(-product(before))));
}

TEST(Outputs, AnOutputThatOverlapsAnOperandGetsTheRightResult) {
  constexpr std::int64_t side = 300;
  const Tensor before = small({side, side});
  const Tensor other = flip(before, 0);
  const std::vector<std::function<Tensor(const Tensor&)>> functions = {
      [&](const Tensor& x) { return x - other; },
      [&](const Tensor& x) { return matrix_transpose(other) - x; },
      [](const Tensor& x) { return x - matrix_transpose(x); },
      [](const Tensor& x) { return x * x[0]; },
      [](const Tensor& x) { return matmul(x, x); },
      [](const Tensor& x) { return matrix_transpose(-x); },
      [](const Tensor& x) { return flip(x, 1); },
      [](const Tensor& x) { return take(x, flip(arange(side), 0), 0); },
      [](const Tensor& x) { return x.at(0).set(x[1]); },
      [](const Tensor& x) { return x; }};
  for (const auto& function : functions) {
    for (const OutputOptions& scales : {OutputOptions{}, {1, 3}, {2, 1}}) {
      SCOPED_TRACE(&function - functions.data());
      const Tensor expected = (function(before) * scales.alpha) + (before * scales.beta);
      std::vector<double> memory = before.to_vector<double>();
      const Tensor view = borrow(memory.data(), {side, side});
      compute_into({memory.data(), {side, side}}, [&] { return function(view); }, scales);
      EXPECT_TRUE(are_equal(view, expected));
      Tensor handle = copy(before);
      compute_into(handle, [&] { return function(handle); }, scales);
      EXPECT_TRUE(are_equal(handle, expected));
    }
  }
}

TEST(Outputs, AHandleIsOverwrittenOnlyIfNothingElseSeesItsBuffer) {
  const Tensor y = ones({512, 512});
  Tensor x = zeros({512, 512});
  EXPECT_EQ(temporary_bytes([&] { compute_into(x, [&] { return x + y; }); }), 0);
  Tensor positions = ones({512, 512}, int64);
  const Tensor pairs = stack({y, x});
  EXPECT_EQ(temporary_bytes([&] { compute_into(positions, [&] { return argmax(pairs, 0); }); }), 0);
  EXPECT_FALSE(any(positions).item<bool>());

  const auto triple = [&] { compute_into(x, [&] { return x * 2; }, {.beta = 1}); };
  x = ones({2});
  const Tensor same = x;
  triple();
  const Tensor view = x[Slice{0, 1}];
  triple();
  const std::span<const double> exported = x.span<double>();
  const Tensor keeper = x[Slice{1, 2}];
  triple();
  EXPECT_TRUE(holds(same, float64, {1, 1}));
  EXPECT_EQ(view.item<double>({0}), 3);
  EXPECT_EQ(exported[0], 9);
  EXPECT_TRUE(holds(x, float64, {27, 27}));

  const std::vector<double> memory{1, 2};
  x = borrow(memory.data(), {2});
  triple();
  EXPECT_TRUE(holds(x, float64, {3, 6}));
  EXPECT_EQ(memory, (std::vector<double>{1, 2}));

  x = broadcast_to(scalar(1.0), {2});
  copy_into(x, tensor({4.0, 5.0}));
  EXPECT_TRUE(holds(x, float64, {4, 5}));
}

TEST(Outputs, ValuesBeforeTheLastMayBeUsedAgainOrReturned) {
  const Tensor x = tensor({1, 2, 3, 4}, {2, 2});
  Tensor out = zeros({2, 2}, int32);
  compute_into(out,
               [&] {
                 const Tensor doubled = x * 2;
                 const Tensor turned = matrix_transpose(doubled);
                 Tensor result = turned + doubled;
                 static_cast<void>(result * 5);
                 return result;
               },
               {.alpha = -1});
  EXPECT_TRUE(holds(out, int32, {2, 2}, {-4, -10, -10, -16}));
}

TEST(Outputs, WhatDoesNotFitIsRefusedBeforeAnythingIsWritten) {
  std::vector<double> memory(6, 7);
  const Output output(memory.data(), {2, 3});
  const Tensor x = ones({2, 3});
  EXPECT_REFUSED(ShapeError, "[3], but the output has shape [2, 3]", copy_into(output, x[0]));
  EXPECT_REFUSED(DTypeError, "is bool, but the output is float64",
                 compute_into(output, [&] { return x > 0; }));
  EXPECT_REFUSED(DTypeError, "alpha is", copy_into(output, x, {.alpha = i1}));
  EXPECT_REFUSED(IndexError, "index 2",
                 compute_into(output, [&] { return take(x, tensor({0, 2}), 0); }));
  EXPECT_REFUSED(ArgumentError, "is empty", compute_into(output, {}));
  EXPECT_REFUSED(ArgumentError, "holds nothing", compute_into(output, [] { return Tensor(); }));
  EXPECT_THROW(compute_into(output, [&]() -> Tensor { throw std::logic_error(to_string(x + x)); }),
               std::logic_error);
  EXPECT_REFUSED(UnsupportedError, "another compute_into", compute_into(output, [&] {
                   copy_into(output, x);
                   return Tensor(x);
                 }));
  EXPECT_EQ(memory, std::vector<double>(6, 7));

  EXPECT_REFUSED(ArgumentError, "may share memory", Output(memory.data(), {2, 3}, {0, 1}));
  EXPECT_REFUSED(ArgumentError, "may share memory", Output(memory.data(), {2, 3}, {2, 1}));
  EXPECT_REFUSED(ArgumentError, "Output: the pointer", Output(nullptr, float64, {2}));
  Tensor counts = zeros({2}, int32);
  EXPECT_REFUSED(DTypeError, "beta is 0.5", copy_into(counts, counts, {.beta = 0.5}));
  Tensor flags = zeros({2}, bool_);
  EXPECT_REFUSED(DTypeError, "bools", copy_into(flags, flags, {.beta = 1}));
}

TEST(Outputs, ATensorThatTheFunctionKeepsCannotBeUsed) {
  Tensor out = zeros({2});
  Tensor kept;
  compute_into(out, [&] { return kept = ones({2}) * 2; });
  EXPECT_TRUE(holds(out, float64, {2, 2}));
  EXPECT_REFUSED(ArgumentError, "escaped", compute_into(out, [&] { return kept + 1; }));
  EXPECT_REFUSED(ArgumentError, "escaped", copy_into(out, kept));
}

}  // namespace
}  // namespace tenfold::op_tests
