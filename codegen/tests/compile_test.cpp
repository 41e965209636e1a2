#include <gmock/gmock.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <thread>

#include "codegen/tests/compiled.h"
#include "tenfold/caches.h"
#include "tenfold/disk_cache.h"

namespace tenfold::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* const old = std::getenv(name)) old_ = old;
    setenv(name, value, 1);
  }
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

TEST(Compile, EqualKernelsAreCompiledOnce) {
  const auto f = [](const Tensor& x) { return x * 1.25 + 7; };
  jit(f)(ones({6, 4}));
  const CacheStatistics before = cache_statistics(Cache::Kernels);
  EXPECT_EQ(jit(f)(ones({24})).item<double>({0}), 8.25);
  EXPECT_EQ(cache_statistics(Cache::Kernels).misses, before.misses);
  EXPECT_EQ(cache_statistics(Cache::Kernels).hits, before.hits + 1);
}

TEST(Compile, AFunctionOutlivesTheKernelCache) {
  const auto f = jit([](const Tensor& x) { return x * 1.5 + 9; });
  f(ones({5}));
  clear_cache(Cache::Kernels);
  EXPECT_EQ(cache_statistics(Cache::Kernels).bytes, 0U);
  EXPECT_EQ(f(ones({5})).item<double>({4}), 10.5);
}

TEST(Compile, WorksWithNoLinkerAndWithNoTemporaryFolder) {
  const std::filesystem::path folder = cache_dir();
  set_cache_dir({});
  for (const char* const variable : {"PATH", "TMPDIR"}) {
    const ScopedVariable broken(variable, "/no/such/folder");
    clear_cache(Cache::Kernels);
    // It has threads, scratch, and lanes that go to the eager kernels.
    const Tensor rows =
        jit([](const Tensor& x) { return softmax(sin(x)); })(full({64, 16384}, 1e300));
    EXPECT_TRUE(same_bits(rows, full({64, 16384}, 1.0 / 16384)));
  }
  set_cache_dir(folder);
  clear_cache(Cache::Kernels);
}

TEST(Compile, SharedValuesAreNeverWalkedAsATree) {
  // As a tree, each of these has 2^60 nodes. The map converges to 0.6.
  const auto iterate = jit([](Tensor y) {
    for (int i = 0; i < 60; ++i) y = 2.5 * y * (1 - y);
    return y;
  });
  for (const Shape& shape : std::vector<Shape>{{}, {3}}) {
    for (const DType dtype : {float64, complex128}) {
      EXPECT_LT(max(abs(iterate(full(shape, 0.25, dtype)) - 0.6)).item<double>(), 1e-15);
    }
  }
}

TEST(Compile, AResultNeverBorrows) {
  std::vector<double> memory{1, 2};
  const Tensor same = jit([](const Tensor& x) { return x; })(borrow(memory.data(), {2}));
  memory[0] = 9;
  EXPECT_THAT(same.to_vector<double>(), ElementsAre(1, 2));
}

TEST(Compile, UpdatingAResultLeavesConstantsAndOtherResultsAlone) {
  const auto f = jit(
      [](const Tensor& x) { return Tensors{tensor({1.0, 2.0}), x + 1, reshape(x + 1, {1, 2})}; });
  Tensors results = f(ones({2}));
  results[0] += 5;
  results[1] += 5;
  EXPECT_THAT(results[2].to_vector<double>(), ElementsAre(2, 2));
  EXPECT_THAT(f(ones({2}))[0].to_vector<double>(), ElementsAre(1, 2));
}

TEST(Compile, AFailedAllocationIsAnErrorThatPasses) {
  const auto outer = jit([](const Tensor& x) {
    const Tensor column = reshape(x, {-1, 1, 1});
    return column * reshape(x, {-1, 1}) * x;
  });
  EXPECT_THAT([&] { outer(ones({1 << 16})); },
              testing::ThrowsMessage<MemoryError>(HasSubstr("bytes")));
  EXPECT_THROW(outer(ones({1 << 21})), ShapeError);
  EXPECT_EQ(sum(outer(ones({3}))).item<double>(), 27);
}

TEST(Compile, ThreadsMayMakeTheFirstCallTogether) {
  const auto f = jit([](const Tensor& x) { return sum(x * x + 2); });
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int i = 0; i < 6; ++i) {
    threads.emplace_back(
        [&f, n = 100000 + i % 3] { EXPECT_EQ(f(ones({n})).item<double>(), 3 * n); });
  }
}

TEST(Explain, ReportsEachKernelWithItsWork) {
  const Explanation report =
      explain([](const Tensor& a, const Tensor& b) { return sum(tanh(matmul(a, b)) * 3, 1); },
              ones({10, 20}), ones({20, 32}));
  ASSERT_EQ(report.kernels.size(), 2U);
  const KernelReport& product = report.kernels[0];
  EXPECT_FALSE(product.generated);
  EXPECT_EQ(product.flops, 2 * 10 * 20 * 32);
  EXPECT_EQ(product.bytes, 8 * (200 + 640 + 320));
  const KernelReport& fused = report.kernels[1];
  EXPECT_THAT(fused.ops, ElementsAre("tanh", "multiply", "sum"));
  EXPECT_EQ(fused.flops, 3 * 320);
  EXPECT_EQ(fused.bytes, 8 * (320 + 10));
  EXPECT_THAT(fused.source, testing::AllOf(HasSubstr("tanh.float64("), HasSubstr("ramp(")));
  EXPECT_EQ(report.peak_bytes, 8 * (320 + 10));
  EXPECT_THAT(to_string(report), testing::AllOf(HasSubstr("2 kernels"), HasSubstr(report.graph),
                                                HasSubstr(fused.source)));
  EXPECT_THAT(report.graphviz, testing::AllOf(HasSubstr("cluster_1"), HasSubstr("n2_1 -> n3_2")));
}

TEST(Explain, LargeKernelsAreThreadedAndSmallOnesAreNot) {
  const auto f = [](const Tensor& x) { return exp(x); };
  EXPECT_THAT(explain(f, ones({1 << 20})).kernels[0].source, HasSubstr("parallel ("));
  EXPECT_THAT(explain(f, ones({100})).kernels[0].source, testing::Not(HasSubstr("parallel")));
}

}  // namespace
}  // namespace tenfold::tests
