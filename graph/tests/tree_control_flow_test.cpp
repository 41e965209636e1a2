#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>

#include "tenfold/checkpoint.h"
#include "tenfold/control_flow.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/graph_of.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace {

struct Particle {
  tenfold::Tensor position;
  tenfold::Tensor velocity;
  double step = 1;
};

}  // namespace

template <>
inline constexpr auto tenfold::tree_members<Particle> =
    std::tuple(&Particle::position, &Particle::velocity, &Particle::step);

namespace tenfold {
namespace {

using Values = std::vector<double>;

Values values(const Tensor& x) { return x.to_vector<double>(); }

template <class Kind>
auto refuses(const char* cause) {
  return testing::ThrowsMessage<Kind>(testing::HasSubstr(cause));
}

TEST(TreeCond, PassesTreesAndNumbersToEitherBranch) {
  const auto scaled = [](const Particle& p, const Tensor& a, int n) {
    return std::pair(p.position * a, n);
  };
  const auto shifted = [](const Particle& p, auto a, int) { return std::pair(p.velocity + a, 0); };
  const Particle particle = {scalar(2.0), scalar(10.0)};
  const auto [product, count] = cond(true, scaled, shifted, particle, 3.0, 4);
  EXPECT_EQ(product.item<double>(), 6);
  EXPECT_EQ(count.item<std::int64_t>(), 4);
  EXPECT_EQ(cond(scalar(false), scaled, shifted, particle, 3.0, 4).first.item<double>(), 13);
}

TEST(TreeCond, ComparesTheBranchesKeys) {
  const auto named = [](const char* name) {
    return [name] { return std::map<std::string, Tensor>{{name, scalar(1.0)}}; };
  };
  EXPECT_EQ(cond(true, named("a"), named("a")).count("a"), 1);
  EXPECT_THAT([&] { cond(true, named("a"), named("b")); },
              refuses<ArgumentError>("the string \"b\" where that of the other has the string"));
}

TEST(TreeWhileLoop, CarriesTheNumbersOfATupleAsTensors) {
  // The Collatz sequence from 27 takes 111 steps.
  const auto [steps, last] =
      while_loop([](const auto& carry) { return std::get<1>(carry) != 1; },
                 [](const auto& carry) {
                   const auto& [i, n] = carry;
                   return std::pair(i + 1, where(n % 2 == 0, floor_divide(n, 2), 3 * n + 1));
                 },
                 std::tuple(0, 27));
  EXPECT_EQ(steps.item<std::int64_t>(), 111);
  EXPECT_EQ(last.item<std::int64_t>(), 1);
}

TEST(TreeForiLoop, ANumberCarryTakesTheBodysDType) {
  const Tensor half = scalar(0.5, float32);
  const auto add = [&](const Tensor& i, const Tensor& total) {
    return total + astype(i, float32) * half;
  };
  EXPECT_EQ(fori_loop(1, 11, add, 0.0).item<float>(), 27.5);
}

TEST(TreeScan, CarriesAStructAndStacksATree) {
  const auto step = [](const Particle& p, const Tensor& force) {
    const Particle next = {p.position + p.step * p.velocity, p.velocity + p.step * force, p.step};
    return std::pair(next, std::vector{next.position, next.velocity});
  };
  const auto [last, path] =
      scan(step, Particle{scalar(0.0), scalar(1.0), 0.5}, tensor({2.0, 4.0, 6.0}));
  EXPECT_EQ(values(path[0]), (Values{0.5, 1.5, 3.5}));
  EXPECT_EQ(values(path[1]), (Values{2, 4, 7}));
  EXPECT_EQ(last.velocity.item<double>(), 7);
  EXPECT_EQ(last.step, 0.5);
}

TEST(TreeScan, RunsBackwardsOrWithNoSequences) {
  const auto add = [](const Tensor& total, const auto& x) {
    return std::pair(total + x.first * x.second, total);
  };
  const Tensor x = tensor({1.0, 2.0, 3.0});
  EXPECT_EQ(values(scan(add, 0.0, std::pair(x, x), {.reverse = true}).second), (Values{13, 9, 0}));
  const auto twice = [](const Tensor& y, std::nullopt_t none) { return std::pair(2 * y, none); };
  EXPECT_EQ(scan(twice, 1.0, std::nullopt, {.length = 10}).first.item<double>(), 1024);
}

TEST(TreeLoop, ACarryThatChangesSaysWhatToDo) {
  const auto longer = [](const Tensor&, const Tensor& x) { return concat({x, x}); };
  EXPECT_THAT([&] { fori_loop(0, 3, longer, ones({1})); },
              refuses<ShapeError>("give the initial value its final shape"));
  const auto more = [](const Tensor& i, std::vector<Tensor> all) { return all.push_back(i), all; };
  EXPECT_THAT([&] { fori_loop(0, 3, more, std::vector<Tensor>()); },
              refuses<ArgumentError>("fori_loop: the next carry has a container of 1 item(s)"));
  const auto finer = [](const Tensor&, const Particle& p) {
    return Particle{p.position, p.velocity, p.step / 4};
  };
  EXPECT_THAT([&] { fori_loop(0, 3, finer, Particle{scalar(0.0), scalar(0.0)}); },
              refuses<ArgumentError>("0.25 where the first has the number 1; a number inside"));
}

TEST(TreeCheckpoint, GivesWhatItsFunctionDoes) {
  const auto f = checkpoint([](const Tensor& x, int n) { return Particle{x * n, x + n, 0.5}; });
  const Particle result = f(2.0, 3);
  EXPECT_EQ(values(stack({result.position, result.velocity})), (Values{6, 5}));
  EXPECT_EQ(result.step, 0.5);
}

TEST(GraphOf, ShowsALoopsBodyOnceWhateverItsLength) {
  const auto f = [](const Tensor& x, int steps) {
    return fori_loop(0, steps, [](const Tensor&, const Tensor& y) { return tanh(y); }, x);
  };
  const std::string text = graph_of(f, ones({3}), 1'000'000'000);
  EXPECT_THAT(text, testing::HasSubstr("tanh"));
  EXPECT_EQ(text.find("tanh"), text.rfind("tanh"));
}

}  // namespace
}  // namespace tenfold
