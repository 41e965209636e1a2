#include "tenfold/operand.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <type_traits>
#include <vector>

#include "tenfold/creation.h"
#include "tenfold/error.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/random.h"

namespace tenfold {
namespace {

using ::testing::ElementsAre;

static_assert(std::is_convertible_v<int, Axes> && std::is_convertible_v<std::size_t, Axes>);
static_assert(!std::is_convertible_v<double, Axes> && !std::is_convertible_v<bool, Axes>);

TEST(Operand, OptionsKeepTheTemporariesThatTheyWereMadeFrom) {
  const Tensor x = tensor({1.0, 2.0, 3.0});
  const random::UniformOptions options{.low = -x, .high = x * 2};
  const Tensor other = x + 100;
  EXPECT_THAT(options.low.tensor().to_vector<double>(), ElementsAre(-1, -2, -3));
  EXPECT_THAT(options.high.tensor().to_vector<double>(), ElementsAre(2, 4, 6));

  PadOptions padding;
  padding.value = other[0] - 94;
  EXPECT_THAT(pad(x, {{1, 0}}, padding).to_vector<double>(), ElementsAre(7, 1, 2, 3));
}

TEST(Operand, AnOwnedOneOutlivesWhatItWasCopiedFrom) {
  std::vector<OwnedOperand> starts;
  {
    const std::optional<OwnedOperand> first = scalar(1) + 1;
    starts.push_back(*first);
  }
  starts.reserve(100);
  EXPECT_THAT(dynamic_slice(tensor({5.0, 6.0, 7.0, 8.0}), starts, {2}).to_vector<double>(),
              ElementsAre(7, 8));
  starts[0] = 1;
  EXPECT_FALSE(starts[0].is_tensor());
}

TEST(Scalar, GivesItsValueOrAnErrorForEachKind) {
  EXPECT_EQ(Scalar(3).inexact(), 3.0);
  EXPECT_EQ(Scalar(true).integer(), 1);
  EXPECT_THROW(Scalar(3.5).integer(), DTypeError);
}

}  // namespace
}  // namespace tenfold
