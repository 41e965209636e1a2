#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "codegen/src/jit/background.h"
#include "codegen/tests/compiled.h"
#include "runtime/src/core/tensor_impl.h"
#include "tenfold/caches.h"
#include "tenfold/logging.h"

namespace tenfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::byte* address_of(const Tensor& x) { return TensorImpl::of(x).data; }
std::uint64_t kernels_compiled() { return cache_statistics(Cache::Kernels).misses; }

/// 0 + 1 + 4 + ... + (n - 1)^2.
double sum_of_squares_below(int n) { return (n - 1.0) * n * (2.0 * n - 1) / 6; }

class JitOption : public testing::Test {
 protected:
  JitOption() {
    set_log_callback([this](std::string_view, std::string_view line) { lines.emplace_back(line); });
    set_log_topics("recompile");
  }
  ~JitOption() override {
    set_log_topics("");
    set_log_callback({});
  }

  auto dot(JitOptions options) {
    return jit(
        [this](const Tensor& a, const Tensor& b) {
          ++traces;
          return sum(a * b);
        },
        std::move(options));
  }

  std::atomic<int> traces = 0;
  std::vector<std::string> lines;
};

TEST_F(JitOption, FiftyNewShapesTraceAndCompileNothing) {
  const auto f = dot({.dynamic = true});
  f(ones({7}), ones({7}));
  const std::uint64_t before = kernels_compiled();
  for (int k = 0; k < 50; ++k) {
    const Tensor x = arange(k * k * 3, float64);
    EXPECT_EQ(f(x, x).item<double>(), sum_of_squares_below(k * k * 3));
  }
  EXPECT_EQ(traces, 1);
  EXPECT_EQ(kernels_compiled(), before);
  EXPECT_THAT(lines, testing::IsEmpty());
}

TEST_F(JitOption, AnExtentOfOneStillBroadcastsAndAMismatchIsTheOpsOwnError) {
  const auto f = dot({.dynamic = true});
  EXPECT_EQ(f(ones({3}), ones({3})).item<double>(), 3);
  EXPECT_EQ(f(ones({5}), full({1}, 2.0)).item<double>(), 10);
  EXPECT_THAT([&] { f(ones({3}), ones({4})); },
              ThrowsMessage<ShapeError>(HasSubstr("shapes [3] and [4] do not broadcast")));
  ASSERT_GE(lines.size(), 2);
  EXPECT_THAT(lines[0], HasSubstr("argument 1 is float64[1], and was float64[*]"));
  EXPECT_THAT(lines[1], testing::AllOf(HasSubstr("a guard fails"), HasSubstr("arg1_0 = 4")));
}

TEST_F(JitOption, OnlyTheNamedAxesAreDynamic) {
  const auto f = dot({.dynamic = {{0, 0}, {1, {-2}}}});
  for (const int rows : {2, 9})
    EXPECT_EQ(f(ones({rows, 3}), ones({rows, 3})).item<double>(), 3 * rows);
  EXPECT_EQ(traces, 1);
  f(ones({2, 4}), ones({2, 4}));
  EXPECT_THAT(lines, ElementsAre(HasSubstr("argument 0 is float64[*, 4], and was float64[*, 3]")));
  EXPECT_THAT([&] { f(ones({2}), ones({2})); },
              ThrowsMessage<ArgumentError>(HasSubstr("axis -2 for argument 1")));
  EXPECT_THAT([&] { dot({.dynamic = {{2, 0}}})(ones({2}), ones({2})); },
              ThrowsMessage<ArgumentError>(HasSubstr("position 2")));
}

TEST_F(JitOption, TransposedArgumentsOfEverySizeShareOneMoreProgram) {
  const auto f = jit([](const Tensor& x) { return sum(x * x, 0); }, {.dynamic = true});
  f(ones({4, 5}));
  f(matrix_transpose(ones({4, 5})));
  const std::uint64_t before = kernels_compiled();
  for (const int n : {3, 0, 37}) {
    const Tensor x = matrix_transpose(tests::small_numbers({n + 2, n}));
    EXPECT_TRUE(tests::same_bits(f(x), sum(x * x, 0)));
  }
  EXPECT_EQ(kernels_compiled(), before);
  EXPECT_THAT(lines, ElementsAre(HasSubstr("new order of axes in memory: tensor 0 has [1, 0]")));
}

TEST_F(JitOption, TheLogTellsAStaticValueFromAnEviction) {
  const auto f = jit([](const Tensor& x, int times) { return x * times; });
  f(ones({2}), 2);
  f(ones({2}), 3);
  f.clear_cache();
  f(ones({2}), 2);
  EXPECT_THAT(lines, ElementsAre(HasSubstr("argument 1 has another static value"),
                                 HasSubstr("evicted from the cache, or cleared")));
}

TEST_F(JitOption, ThreadsMayMakeTheirFirstCallsAtOnce) {
  set_log_topics("");
  for (const bool background : {false, true}) {
    const auto f = dot({.dynamic = true, .background = background});
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int k = 0; k < 8; ++k) {
      threads.emplace_back([&f, k] {
        for (int n = k; n < 100; n += 8) {
          const Tensor x = arange(n, float64);
          EXPECT_EQ(f(x, x).item<double>(), sum_of_squares_below(n));
        }
      });
    }
  }
  wait_for_compiles();
}

TEST_F(JitOption, ADonatedBufferIsReusedOnlyIfNothingElseCanSeeIt) {
  for (const bool dynamic : {false, true}) {
    const auto step = jit([](const Tensor& x, const Tensor& by) { return x * 2 + by; },
                          {.dynamic = dynamic, .donate_argnums = {0}});
    const Tensor by = matrix_transpose(tensor({1.0, 3.0, 2.0, 4.0}, {2, 2}));
    Tensor x = tensor({1.0, 1.0, 1.0, 1.0}, {2, 2});
    const std::byte* const address = address_of(x);
    x = step(std::move(x), by);
    EXPECT_EQ(address_of(x), address);
    EXPECT_THAT(x.to_vector<double>(), ElementsAre(3, 4, 5, 6));

    EXPECT_NE(address_of(step(x, by)), address);
    const Tensor view = x[0];
    const Tensor y = step(std::move(x), by);
    EXPECT_THAT(view.to_vector<double>(), ElementsAre(3, 4));
    EXPECT_THAT(y.to_vector<double>(), ElementsAre(7, 10, 13, 16));

    const std::vector<double> memory = {1, 1, 1, 1};
    step(borrow(memory.data(), {2, 2}), by);
    EXPECT_THAT(memory, testing::Each(1));
  }
}

TEST_F(JitOption, CallsGoOnWhileTheBackgroundIsBusyAndChangeOverAfterwards) {
  std::promise<void> go;
  const auto blocker = BackgroundCompile::start([ready = go.get_future().share()] {
    ready.wait();
    return MachineCode();
  });
  clear_cache(Cache::Kernels);
  const std::uint64_t before = kernels_compiled();
  const auto f = dot({.background = true});
  const Tensor x = arange(100, float64);
  EXPECT_EQ(f(x, x).item<double>(), sum_of_squares_below(100));
  EXPECT_EQ(kernels_compiled(), before);

  go.set_value();
  wait_for_compiles();
  EXPECT_EQ(kernels_compiled(), before + 1);
  EXPECT_EQ(f(x, x).item<double>(), sum_of_squares_below(100));
  EXPECT_EQ(kernels_compiled(), before + 1);
}

TEST(BackgroundCompile, KeepsAnErrorForItsOwnerAndSkipsWhatNobodyWants) {
  std::promise<void> go;
  const auto failing = BackgroundCompile::start([ready = go.get_future().share()]() -> MachineCode {
    ready.wait();
    throw UnsupportedError("no compiler");
  });
  bool ran = false;
  BackgroundCompile::start([&] {
    ran = true;
    return MachineCode();
  });
  go.set_value();
  wait_for_compiles();
  EXPECT_TRUE(failing->is_done());
  EXPECT_THROW(failing->result(), UnsupportedError);
  EXPECT_FALSE(ran);
}

}  // namespace
}  // namespace tenfold
