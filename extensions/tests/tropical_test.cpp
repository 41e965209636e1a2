#include "tenfold/tropical.h"

#include <gtest/gtest.h>

#include <vector>

#include "tenfold/creation.h"

namespace tenfold {
namespace {

TEST(Tropical, TakesOperandsInBraces) {
  const Tensor a = tensor({1.0, 5.0, 2.0, 0.0}, {2, 2});
  const Tensor b = tensor({3.0, 1.0}, {2});
  EXPECT_EQ(tropical::max_plus("ij,j->i", {a, b}).to_vector<double>(), (std::vector{6.0, 5.0}));
  EXPECT_EQ(tropical::min_plus("ij,j->i", {a, b}).to_vector<double>(), (std::vector{4.0, 1.0}));
}

}  // namespace
}  // namespace tenfold
