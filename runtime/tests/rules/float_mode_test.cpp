// Rule 2: the host's floating-point mode neither changes results nor is changed.

#include <gtest/gtest.h>

#include <cfenv>
#include <complex>
#include <cstring>
#include <functional>
#include <limits>
#include <vector>

#include "runtime/tests/threads/thread_count_scope.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace tenfold {
namespace {

constexpr double tiny = std::numeric_limits<double>::denorm_min();

/// The mode, without the flags that record exceptions.
std::vector<int> current_mode() {
  std::vector<int> mode = {std::fegetround(), fegetexcept()};
#if defined(__x86_64__)
  mode.push_back(static_cast<int>(_mm_getcsr() & ~0x3fU));
#endif
  return mode;
}

/// Work that rounds, meets subnormals, overflows and is invalid, on the pool as well as the caller.
std::vector<Tensor> sensitive_results() {
  const Tensor x = arange(40000, float64) / 3;
  const Tensor subnormal = x * tiny;
  const Tensor z = complex(slice(x, {{0, 300}}), 0.7);
  const Tensor matrix = reshape(x, {200, 200});
  return {x,
          subnormal,
          subnormal * 1e300,
          subnormal > 0,
          1 / x,
          sqrt(-x),
          exp(x),
          exp(-x),
          astype(x * 1e-42, float32),
          sum(x),
          max(subnormal),
          argmax(subnormal),
          tanh(z),
          pow(z, z / 100),
          matmul(matrix, matrix),
          full({2}, 1e-40, float32)};
}

void expect_no_effect(const std::function<void()>& change_mode) {
  const ThreadCountScope threads(3);
  std::fenv_t saved;
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fegetenv(&saved);
  change_mode();
  const std::vector<int> before = current_mode();
  const std::vector<Tensor> results = sensitive_results();
  const std::vector<int> after = current_mode();
  std::fesetenv(&saved);

  EXPECT_NE(before, current_mode());
  EXPECT_EQ(before, after);
  const std::vector<Tensor> expected = sensitive_results();
  EXPECT_EQ(results[1].item<double>({9}), 3 * tiny);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::size_t bytes =
        static_cast<std::size_t>(results[i].size()) * itemsize(results[i].dtype());
    EXPECT_EQ(std::memcmp(results[i].data(), expected[i].data(), bytes), 0) << "result " << i;
  }
}

TEST(HostFloatMode, RoundingDirectionHasNoEffect) {
  for (const int direction : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    expect_no_effect([&] { std::fesetround(direction); });
  }
}

TEST(HostFloatMode, StatusFlagsAreNeitherRaisedNorCleared) {
  constexpr int watched = FE_ALL_EXCEPT & ~FE_INEXACT;
  for (const int direction : {FE_TONEAREST, FE_UPWARD}) {
    for (const int flags : {0, FE_UNDERFLOW | FE_DIVBYZERO}) {
      std::fesetround(direction);
      std::feclearexcept(FE_ALL_EXCEPT);
      std::feraiseexcept(flags);
      sensitive_results();
      EXPECT_EQ(std::fetestexcept(watched), flags);
    }
  }
  std::fesetenv(FE_DFL_ENV);
}

#if defined(__x86_64__)
TEST(HostFloatMode, FlushingSubnormalsHasNoEffect) {
  constexpr unsigned flush_results_and_operands = 0x8040;
  expect_no_effect([] { _mm_setcsr(_mm_getcsr() | flush_results_and_operands); });
}

TEST(HostFloatMode, TrapsDoNotFire) {
  expect_no_effect([] { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW); });
}
#endif

}  // namespace
}  // namespace tenfold
