#include "autodiff/tests/tree_cases.h"
#include "tenfold/checkpoint.h"
#include "tenfold/grad.h"
#include "tenfold/graph_of.h"
#include "tenfold/vmap.h"

namespace tenfold::tree_cases {
namespace {

class Vmap : public testing::Test {
 protected:
  const Tensor x = tensor({1.0, 2.0, 3.0, 4.0, 5.0, 6.0}, {2, 3});
};

TEST_F(Vmap, TakesOneAxisForAllArgumentsOrOneForEach) {
  EXPECT_EQ(values(vmap(weighted_squares)(x, x)), (Values{36, 405}));
  EXPECT_EQ(values(vmap(weighted_squares, {.in_axes = -1})(x, x)), (Values{65, 133, 243}));
  EXPECT_EQ(values(vmap(weighted_squares, {.in_axes = {1, std::nullopt}})(x, tensor({1.0, 0.0}))),
            (Values{1, 4, 9}));
}

TEST_F(Vmap, SharesNumbersHoweverTheyArePassed) {
  EXPECT_EQ(values(vmap(weighted_squares)(x, 2.0)), (Values{28, 154}));
  EXPECT_EQ(values(vmap([](const Tensor& row, int i) { return row[i]; })(x, 1)), (Values{2, 5}));
  const auto total = [&](const Tensor& a) { return sum(vmap(weighted_squares)(x, a)); };
  EXPECT_EQ(number(grad(total)(2.0)), 91);
}

TEST_F(Vmap, TakesAnAxisForEachPartOfTheResult) {
  const auto f = [](const Tensor& row) { return Line{row, scalar(7.0), 3}; };
  const Line mapped = vmap(f, {.out_axes = {1, std::nullopt, 0}})(x);
  EXPECT_EQ(values(mapped.slope), (Values{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(number(*mapped.intercept), 7);
  EXPECT_EQ(mapped.power, 3);
  EXPECT_EQ(values(*vmap(f)(x).intercept), (Values{7, 7}));
}

TEST_F(Vmap, AxisSizeStandsInForAMappedArgument) {
  EXPECT_EQ(values(vmap(cube, {.in_axes = std::nullopt, .axis_size = 3})(2.0)), (Values{8, 8, 8}));
  EXPECT_THAT([] { vmap(cube)(2.0); }, refuses<ArgumentError>("axis_size"));
}

TEST_F(Vmap, NestsWithItselfAndWithGradInEitherOrder) {
  const Values slopes = {3, 12, 27, 48, 75, 108};
  EXPECT_EQ(values(vmap(vmap(grad(cube)))(x)), slopes);
  EXPECT_EQ(values(grad([](const Tensor& a) { return sum(vmap(cube)(a)); })(x)), slopes);
  EXPECT_EQ(values(vmap(grad<1>(checkpoint(weighted_squares)))(x, 2.0)), (Values{14, 77}));
}

TEST_F(Vmap, RefusesAxesThatDoNotFit) {
  EXPECT_THAT([&] { vmap(weighted_squares, {.in_axes = {0}})(x, x); },
              refuses<ArgumentError>("in_axes lists 1 entries for 2 argument(s)"));
  EXPECT_THAT([&] { vmap(cube, {.out_axes = {0, 0}})(x); },
              refuses<ArgumentError>("out_axes lists 2 entries for 1 part(s)"));
  EXPECT_THAT([&] { vmap(weighted_squares, {.in_axes = {0, 1}})(x, x); },
              refuses<ShapeError>("check in_axes"));
}

TEST_F(Vmap, ItsGraphHasEachOpOnceForTheWholeBatch) {
  const std::string text = graph_of(vmap(vmap(grad(tenfold::sin))), x);
  EXPECT_THAT(text, testing::HasSubstr("cos"));
  EXPECT_EQ(text.find("cos"), text.rfind("cos"));
}

}  // namespace
}  // namespace tenfold::tree_cases
