#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

const Dim n = symbol("n");
const Dim m = symbol("m");

TEST(Dim, EqualExpressionsHaveOneForm) {
  EXPECT_EQ((n + m) * (n - m), (n * n) - (m * m));
  EXPECT_EQ(((2 * n) + 5) / 2, n + 2);
  EXPECT_EQ(((2 * n) + 1) / 4, n / 2);
  EXPECT_EQ((n / 4 * 4) + (n % 4), n);
  EXPECT_EQ((n / 3) + m + ((n + 2) / 3) + ((n + 1) / 3), n + m);
  EXPECT_NE((n / 3) + m + ((n + 2) / 3), n + m);
  EXPECT_EQ(minimum(n, m), minimum(m, n));
  EXPECT_EQ(maximum(n + 1, 1), n + 1);
  EXPECT_EQ(to_string((3 * n * m) - (n / 2) + 1), "3*m*n - (n // 2) + 1");
}

TEST(Dim, ComparisonsSayYesNoOrUnknown) {
  EXPECT_EQ(is_less_equal(n / 2, n), Truth::Yes);
  EXPECT_EQ(is_less_equal(-n % 4, 3), Truth::Yes);
  EXPECT_EQ(is_less_equal(n + 1, minimum(n, m)), Truth::No);
  EXPECT_EQ(is_equal(n - minimum(n, 1), maximum(n - 1, 0)), Truth::Yes);
  EXPECT_EQ(is_equal(n, -1), Truth::No);
  EXPECT_EQ(is_equal(n, m), Truth::Unknown);
  EXPECT_EQ(is_less_equal(1, n), Truth::Unknown);
}

TEST(Dim, RepeatedSlicesAndJoinsStaySmall) {
  const auto with_ends = [](Dim size) { return (2 * minimum(size, 1)) + maximum(size - 2, 0); };
  for (const Dim start : {n, n + m, n * m, n - (n / 2), minimum(n, m), maximum(n - m, 0)}) {
    Dim stencil = start;
    Dim grown = start;
    for (int step = 0; step < 300; ++step) {
      stencil = with_ends(stencil);
      grown = grown + minimum(grown, 1);
    }
    EXPECT_EQ(is_equal(stencil, with_ends(start)), Truth::Yes) << stencil;
    EXPECT_EQ(is_equal(grown, start + (300 * minimum(start, 1))), Truth::Yes) << grown;
  }
  EXPECT_EQ(with_ends(with_ends(n)), with_ends(n));
}

constexpr int grid = 6;

/// An expression, and its value at each point of a grid of n and m by plain arithmetic.
struct Sample {
  Dim dim;
  std::vector<double> values;
};

std::pair<Dim, std::function<double(double, double)>> apply(unsigned choice, Dim a, Dim b) {
  switch (choice % 7) {
    case 0: return {a + b, std::plus()};
    case 1: return {a - b, std::minus()};
    case 2: return {a * b, std::multiplies()};
    case 3: return {a / b, [](double p, double q) { return q == 0 ? 0 : std::floor(p / q); }};
    case 4:
      return {a % b, [](double p, double q) { return q == 0 ? 0 : p - (q * std::floor(p / q)); }};
    case 5: return {minimum(a, b), [](double p, double q) { return std::min(p, q); }};
    default: return {maximum(a, b), [](double p, double q) { return std::max(p, q); }};
  }
}

std::vector<Sample> leaves() {
  std::vector<Sample> samples = {{n}, {m}, {-3}, {1}, {2}, {4}};
  for (int point = 0; point < grid * grid; ++point) {
    const int values[] = {point / grid, point % grid, -3, 1, 2, 4};
    for (std::size_t i = 0; i < samples.size(); ++i) samples[i].values.push_back(values[i]);
  }
  return samples;
}

/// Appends what op number `choice` makes of two samples, and checks its values and its order.
void grow(std::vector<Sample>& samples, unsigned choice, const Sample& a, const Sample& b) {
  const auto [dim, plain] = apply(choice, a.dim, b.dim);
  const Truth order = is_less_equal(a.dim, dim);
  Sample made{dim};
  for (int point = 0; point < grid * grid; ++point) {
    const double value = made.values.emplace_back(plain(a.values[point], b.values[point]));
    ASSERT_EQ(substitute(dim, {{"n", point / grid}, {"m", point % grid}}).value(), value) << dim;
    ASSERT_NE(order, a.values[point] <= value ? Truth::No : Truth::Yes) << a.dim << " <= " << dim;
  }
  samples.push_back(std::move(made));
}

TEST(Dim, AlgebraAndComparisonsAgreeWithSubstitution) {
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    std::vector<Sample> samples = leaves();
    for (int step = 0; step < 8; ++step) {
      const Sample& a =
          samples[step > 0 && random() % 2 == 0 ? samples.size() - 1 : random() % samples.size()];
      const Sample& b = samples[random() % samples.size()];
      ASSERT_NO_FATAL_FAILURE(grow(samples, random(), a, b));
    }
  }
}

TEST(Dim, PiecewiseLinearSizesAgreeWithSubstitution) {
  constexpr unsigned linear_ops[] = {0, 1, 5, 6};
  std::mt19937 random(2);
  for (int round = 0; round < 400; ++round) {
    std::vector<Sample> samples = leaves();
    // One function of n and m takes their place. Their difference has either sign.
    grow(samples, round, samples[0], samples[1]);
    samples.erase(samples.begin(), samples.begin() + 2);
    for (int step = 0; step < 16; ++step) {
      const Sample& a = samples[samples.size() - 1 - (random() % 2)];
      const Sample& b = samples[random() % samples.size()];
      ASSERT_NO_FATAL_FAILURE(grow(samples, linear_ops[random() % 4], a, b));
    }
  }
}

TEST(Dim, ThreadsInternToTheSameValue) {
  const auto build = [](std::vector<Dim>& dims) {
    for (int i = 0; i < 300; ++i) dims.push_back((symbol("shared") * i) + 1);
  };
  std::vector<Dim> ours;
  std::vector<Dim> theirs;
  std::thread other(build, std::ref(theirs));
  build(ours);
  other.join();
  EXPECT_EQ(ours, theirs);
}

TEST(Dim, BadSizesAreRefused) {
  EXPECT_REFUSED(ShapeError, "overflows", Dim(INT64_MAX) + 1);
  EXPECT_REFUSED(ShapeError, "overflows", n * INT64_MAX * 2);
  EXPECT_REFUSED(ShapeError, "overflows", Dim(INT64_MIN));
  EXPECT_REFUSED(ShapeError, "symbolic", n.value());
  EXPECT_REFUSED(ShapeError, "cannot be -1", substitute(n, {{"n", -1}}));
  EXPECT_REFUSED(ArgumentError, "not a name", symbol("n + 1"));
  const auto nest = [] {
    Dim dim = n;
    for (int i = 0; i < 1000; ++i) dim = dim / m;
  };
  EXPECT_REFUSED(ShapeError, "too complex", nest());
}

}  // namespace
}  // namespace tenfold::op_tests
