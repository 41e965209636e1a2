// Rule 4: the same program and inputs give the same bits at any thread count.

#include <gtest/gtest.h>

#include <cstring>
#include <functional>

#include "runtime/tests/threads/thread_count_scope.h"
#include "tenfold/composites.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold {
namespace {

/// Numbers of mixed sizes and signs, so that any change in the order of a sum shows.
Tensor noise(const Shape& shape, DType dtype = float32) {
  const Tensor count = reshape(arange(element_count(shape).value(), float64), shape);
  const Tensor x = sin(count * 12.9898) * exp(4 * cos(count * 78.233));
  return astype(is_complex(dtype) ? complex(x, cos(count)) : x, dtype);
}

void expect_repeatable(const char* name, const std::function<Tensor()>& program) {
  const auto with_threads = [&](int threads) {
    const ThreadCountScope scope(threads);
    return contiguous(program());
  };
  const Tensor first = with_threads(1);
  const std::size_t bytes = static_cast<std::size_t>(first.size()) * itemsize(first.dtype());
  for (const int threads : {1, 2, 3, 7}) {
    const Tensor again = with_threads(threads);
    EXPECT_EQ(std::memcmp(first.data(), again.data(), bytes), 0)
        << name << " on " << threads << " threads";
  }
}

TEST(Repeatability, ElementwiseOpsIgnoreTheThreadCount) {
  const Tensor x = noise({401, 503});
  const Tensor z = noise({100003}, complex128);
  // Which of two NaNs a sum keeps depends on the order of the machine's operands.
  const Tensor nans = sqrt(-abs(x) - 1);
  expect_repeatable("real", [&] { return sin(x * 1e4) + pow(abs(x), tanh(x)); });
  expect_repeatable("transposed", [&] { return erf(matrix_transpose(x)); });
  expect_repeatable("complex", [&] { return exp(z) * z / (log(z) + 1); });
  expect_repeatable("NaN", [&] { return nans + -nans; });
}

TEST(Repeatability, ReductionsIgnoreTheThreadCount) {
  for (const Shape& shape :
       {Shape{3, 100003, 2}, Shape{67, 71, 133}, Shape{100003, 2, 3}, Shape{1, 211, 3001}}) {
    const Tensor x = noise(shape);
    for (const Axes& axes :
         {Axes(0), Axes(1), Axes(2), Axes{0, 1}, Axes{0, 2}, Axes{1, 2}, Axes::all()}) {
      expect_repeatable("sum", [&] { return sum(x, axes); });
    }
    const Tensor factors = 1 + x * 1e-4;
    expect_repeatable("prod", [&] { return prod(factors, {0, 1}); });
    expect_repeatable("strided sum", [&] { return sum(slice(x, {{}, {.step = -2}})); });
    expect_repeatable("argmax", [&] { return argmax(astype(x, int32)); });
    expect_repeatable("softmax", [&] { return softmax(x, 1); });
  }
}

TEST(Repeatability, ScattersWithDuplicatesIgnoreTheThreadCount) {
  const Tensor rows = astype(abs(noise({5000})) * 1000, int64) % 97;
  const Tensor table = zeros({97, 97}, float32);
  const Tensor updates = noise({5000, 97});
  expect_repeatable("add rows", [&] { return table.at(rows).add(updates); });
  expect_repeatable("set rows", [&] { return table.at(rows).set(updates); });
  expect_repeatable("add columns",
                    [&] { return table.at({Slice{}, rows}).add(reshape(updates, {97, 5000})); });
}

TEST(Repeatability, ContractionsOutsideBlasIgnoreTheThreadCount) {
  const Tensor x = noise({1000003});
  const Tensor small = noise({20000, 4, 4});
  expect_repeatable("dot", [&] { return matmul(x, x); });
  expect_repeatable("batched", [&] { return matmul(small, small); });
}

}  // namespace
}  // namespace tenfold
