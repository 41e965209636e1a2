#include "schedules/src/kernel/loop_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace tenfold {
namespace {

TEST(LoopIndex, DivisionsOfAReshapeCancel) {
  const LoopIndex row = LoopIndex::loop(0, 6);
  const LoopIndex column = LoopIndex::loop(1, 20);
  EXPECT_EQ(quotient(row * 20 + column, 20), row);
  EXPECT_EQ(remainder(row * 20 + column, 20), column);
  EXPECT_EQ(quotient(row * 20 + column, 40), quotient(row, 2));
  EXPECT_EQ(quotient(column, 3) * 3 + remainder(column, 3), column);
  EXPECT_EQ(clamp(column + 1, 0, 20), column + 1);
}

TEST(LoopIndex, AStrideLooksThroughClampsButNotDivisions) {
  const LoopIndex i = LoopIndex::loop(0, 9);
  EXPECT_EQ((clamp(i - 1, 0, 6) * 4).stride(0), 4);
  EXPECT_EQ(quotient(i, 2).stride(0), std::nullopt);
  EXPECT_EQ(i.stride(1), 0);
}

/// An index beside a table of its values at all points of a 4 x 6 x 5 space.
struct Sample {
  LoopIndex index;
  std::vector<std::int64_t> values;
};

std::vector<LoopIndex> counters_at(int point) { return {point / 30, point / 5 % 6, point % 5}; }

Sample random_step(const Sample& a, const Sample& b, std::mt19937& random) {
  const std::int64_t n = 1 + static_cast<std::int64_t>(random() % 12);
  const std::int64_t signed_n = static_cast<std::int64_t>(random() % 15) - 4;
  const auto choice = random() % 6;
  Sample result{choice == 0   ? quotient(a.index, n)
                : choice == 1 ? remainder(a.index, n)
                : choice == 2 ? clamp(a.index, signed_n, signed_n + n)
                : choice == 3 ? a.index + signed_n
                              : a.index * signed_n + b.index};
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    const std::int64_t x = a.values[i];
    const auto floored =
        static_cast<std::int64_t>(std::floor(static_cast<double>(x) / static_cast<double>(n)));
    result.values.push_back(choice == 0   ? floored
                            : choice == 1 ? x - n * floored
                            : choice == 2 ? std::clamp(x, signed_n, signed_n + n)
                            : choice == 3 ? x + signed_n
                                          : x * signed_n + b.values[i]);
  }
  return result;
}

/// Walks the atoms, and so relies on none of the simplifications.
std::int64_t value_at(const LoopIndex& index, const std::vector<LoopIndex>& counters) {
  using Kind = LoopIndex::Atom::Kind;
  std::int64_t sum = index.constant().value();
  for (const auto& [atom, factor] : index.terms()) {
    std::int64_t x =
        atom.operand ? value_at(*atom.operand, counters) : counters[atom.loop].constant().value();
    if (atom.kind == Kind::Quotient) x /= atom.divisor.value();
    if (atom.kind == Kind::Remainder) x %= atom.divisor.value();
    if (atom.kind == Kind::Clamp) x = std::clamp(x, atom.low.value(), atom.high.value());
    sum += factor.value() * x;
  }
  return sum;
}

TEST(LoopIndex, RandomExpressionsKeepTheirValuesAndBounds) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<Sample> samples{
        {LoopIndex::loop(0, 4)}, {LoopIndex::loop(1, 6)}, {LoopIndex::loop(2, 5)}};
    for (int point = 0; point < 120; ++point) {
      for (int loop = 0; loop < 3; ++loop)
        samples[loop].values.push_back(counters_at(point)[loop].constant().value());
    }
    for (int step = 0; step < 8; ++step) {
      const Sample& recent = samples[samples.size() - 1 - random() % 2];
      samples.push_back(random_step(recent, samples[random() % samples.size()], random));
    }
    const auto& [index, values] = samples.back();
    for (int point = 0; point < 120; ++point) {
      ASSERT_EQ(value_at(index, counters_at(point)), values[point]) << to_string(index);
      ASSERT_EQ(index.substitute(counters_at(point)), values[point]) << to_string(index);
      ASSERT_TRUE(index.low().value() <= values[point] && values[point] <= index.high().value())
          << to_string(index);
    }
  }
}

}  // namespace
}  // namespace tenfold
