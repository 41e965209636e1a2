#include "tenfold/tape.h"

#include <gtest/gtest.h>

namespace tenfold {
namespace {

TEST(NoGrad, PausesTheTapeWhileItLives) {
  {
    const auto paused = no_grad();
    EXPECT_FALSE(is_grad_enabled());
  }
  EXPECT_TRUE(is_grad_enabled());
}

}  // namespace
}  // namespace tenfold
