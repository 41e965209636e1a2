#include <cmath>
#include <map>
#include <memory>
#include <thread>

#include "autodiff/tests/tree_cases.h"
#include "tenfold/control_flow.h"
#include "tenfold/grad.h"
#include "tenfold/jacobians.h"
#include "tenfold/linearisation.h"

namespace tenfold::tree_cases {
namespace {

Tensor on_line(const Line& line, const Tensor& x) {
  return sum(pow(line.slope * x + line.intercept.value_or(scalar(0.0)), line.power));
}

TEST(Grad, NestsAndTakesANumberForATensorOrAutoParameter) {
  EXPECT_EQ(number(grad(cube)(2.0)), 12);
  EXPECT_EQ(number(grad(grad(cube))(5.0)), 30);
  EXPECT_EQ(number(grad([](auto x, auto a) { return a * sin(x); })(0.0, 3)), 3);
  EXPECT_EQ(grad(weighted_squares)(ones({2}, float32), 0.5).dtype(), float32);
}

TEST(Grad, PassesStaticArgumentsAsTheyAre) {
  const auto f = [](double a, const Tensor& x, const std::string& how) {
    return how == "cube" ? a * cube(x) : x;
  };
  EXPECT_EQ(number(grad<1>(f)(0.5, 2.0, "cube")), 6);
  EXPECT_EQ(number(grad<1>(f)(0.5, 2.0, "same")), 1);
}

TEST(Grad, SeveralArgnumsGiveATupleInTheirOrder) {
  const auto [value, gradients] = value_and_grad<1, 0>(weighted_squares)(tensor({1.0, 2.0}), 3.0);
  EXPECT_EQ(number(value), 15);
  EXPECT_EQ(number(std::get<0>(gradients)), 5);
  EXPECT_EQ(values(std::get<1>(gradients)), (Values{6, 12}));
}

TEST(Grad, GivesAStructOfTheSameStructure) {
  const Line full = grad(on_line)(Line{scalar(2.0), scalar(1.0), 2}, 3.0);
  EXPECT_EQ(number(full.slope), 2 * 7 * 3);
  EXPECT_EQ(number(*full.intercept), 2 * 7);
  EXPECT_EQ(full.power, 2);
  EXPECT_FALSE(grad(on_line)(Line{scalar(2.0), std::nullopt, 2}, 3.0).intercept);
}

TEST(Grad, GivesZerosForWhatIsNotUsed) {
  using Parameters = std::map<std::string, std::vector<Tensor>>;
  const auto f = [](const Parameters& p) { return p.at("b")[0] * p.at("b")[1]; };
  const Parameters g = grad(f)(Parameters{{"a", {ones({2})}}, {"b", {scalar(2.0), scalar(5.0)}}});
  EXPECT_EQ(values(g.at("a")[0]), (Values{0, 0}));
  EXPECT_EQ(values(stack(g.at("b"))), (Values{5, 2}));
}

TEST(Grad, PassesAuxiliaryOutputsThrough) {
  const auto f = [](const Tensor& x) { return WithAux{cube(x), std::pair(x + 1, 7)}; };
  const auto [gradient, aux] = grad(f)(2.0);
  EXPECT_EQ(number(gradient), 12);
  EXPECT_EQ(number(aux.first), 3);
  EXPECT_EQ(aux.second, 7);
  EXPECT_EQ(number(value_and_grad(f)(2.0).first.value), 8);
  EXPECT_EQ(number(hessian(f)(3.0).value), 18);
  EXPECT_EQ(number(hessian(f)(3.0).aux.first), 4);
  EXPECT_EQ(number(hvp(f, 3.0, 2.0).value), 36);
  EXPECT_EQ(number(jvp(f, 2.0, 1.0).second), 12);
  EXPECT_EQ(number(vjp(f, 2.0).second(1.0)), 12);
}

TEST(Grad, TakesCallablesThatMutateOrOnlyMove) {
  const auto scaled = grad([calls = std::make_unique<int>(0)](const Tensor& x) mutable {
    calls = std::make_unique<int>(*calls + 1);
    return x * *calls;
  });
  EXPECT_EQ(number(scaled(1.0)), 1);
  EXPECT_EQ(number(scaled(1.0)), 2);
}

TEST(Grad, OfAComplexArgumentPointsUphillUnlessHolomorphic) {
  const Complex z(1, 2);
  const auto norm = [](const Tensor& x) { return real(x * conj(x)); };
  EXPECT_EQ(grad(norm)(z).item<Complex>(), 2.0 * z);
  EXPECT_EQ(grad(cube, {.holomorphic = true})(z).item<Complex>(), 3.0 * z * z);
  EXPECT_EQ(jacrev(cube, {.holomorphic = true})(z).item<Complex>(), 3.0 * z * z);
  EXPECT_EQ(hessian(cube, {.holomorphic = true})(z).item<Complex>(), 6.0 * z);
}

TEST(Grad, StopsAtAWholeTree) {
  const auto f = [](const Line& line) { return on_line(stop_gradient(line), line.slope); };
  const Line gradient = grad(f)(Line{scalar(2.0), scalar(1.0)});
  EXPECT_EQ(number(gradient.slope), 2);
  EXPECT_EQ(number(*gradient.intercept), 0);
}

TEST(Grad, OfANonScalarOrAnIntegerSaysWhatToDo) {
  EXPECT_THAT([] { grad(cube)(ones({2})); }, refuses<ShapeError>("return its sum"));
  EXPECT_THAT([] { grad(cube)(2); }, refuses<DTypeError>("write 2.0 for 2"));
  EXPECT_THAT([] { grad([](const Tensor& x) { return argmax(x); })(ones({2})); },
              refuses<DTypeError>("return a float"));
  EXPECT_EQ(number(grad(cube)(2.0)), 12);
}

TEST(Grad, RefusesATreeOfNothingButNumbers) {
  const auto f = [](const Values& numbers) { return scalar(numbers[0]); };
  EXPECT_THAT([&] { grad(f)(Values{1, 2}); }, refuses<ArgumentError>("make tensors of them"));
}

TEST(Grad, AnEscapedTensorSaysWhatToDo) {
  Tensor escaped;
  grad([&](const Tensor& x) { return escaped = cube(x); })(2.0);
  EXPECT_THAT([&] { sin(escaped); }, refuses<ArgumentError>("return it"));
}

TEST(Grad, GoesThroughControlFlowAndItsCaptures) {
  const auto power = [](const Tensor& x) {
    return fori_loop(0, 4, [&](const Tensor&, const Tensor& p) { return p * x; }, 1.0);
  };
  EXPECT_EQ(number(grad(power)(2.0)), 32);
  EXPECT_EQ(number(hessian(power)(2.0)), 48);
  const auto branch = [](const Tensor& x) { return cond(x > 0, cube, negative, x); };
  EXPECT_EQ(number(grad(branch)(2.0)), 12);
  EXPECT_EQ(number(grad(branch)(-2.0)), -1);
}

TEST(Grad, OfAWhileLoopNamesWhatToUseInstead) {
  const auto f = [](const Tensor& x) {
    return while_loop([](const Tensor& y) { return y < 100; }, cube, x);
  };
  EXPECT_EQ(number(jvp(f, 2.0, 1.0).second), 9 * 256);
  EXPECT_THAT([&] { grad(f)(2.0); }, refuses<Error>("scan"));
}

TEST(Jvp, TakesATupleOfArgumentsAndAbsentTangents) {
  const Tensor x = tensor({1.0, 2.0});
  EXPECT_EQ(number(jvp(weighted_squares, std::tuple(x, 3.0), std::tuple(x, 1.0)).second), 35);
  EXPECT_EQ(number(jvp(weighted_squares, std::tuple(x, 3.0), std::tuple(Tensor(), 1.0)).second), 5);
}

TEST(Jvp, ComparesTheStructureOfTangents) {
  const Line line = {scalar(2.0), scalar(1.0), 2};
  const auto along = [&](const Line& tangent) {
    return jvp(on_line, std::tuple(line, 3.0), std::tuple(tangent, 0.0)).second;
  };
  EXPECT_EQ(number(along({scalar(1.0), scalar(0.0), 2})), 42);
  EXPECT_THAT([&] { along({scalar(1.0), std::nullopt, 2}); },
              refuses<ArgumentError>("jvp: the tangent has an empty optional where its primal"));
  EXPECT_THAT([&] { along({scalar(1.0), scalar(0.0), -1}); },
              refuses<ArgumentError>("the number -1 where its primal has the number 2"));
  EXPECT_THAT([&] { along({ones({2}), scalar(0.0), 2}); }, refuses<ShapeError>("shape [2]"));
}

TEST(Vjp, ItsPullbackOutlivesTheFunctionAndCanBeCopiedAndTransformed) {
  const auto pullback = [] {
    const Tensor a = scalar(3.0);
    return vjp([&](const Tensor& x) { return a * x * x; }, tensor({1.0, 2.0})).second;
  }();
  EXPECT_EQ(values(pullback(tensor({1.0, 0.0}))), (Values{6, 0}));
  Tensor elsewhere;
  std::thread([&elsewhere, copy = pullback] { elsewhere = copy(ones({2})); }).join();
  EXPECT_EQ(values(elsewhere), (Values{6, 12}));
  EXPECT_EQ(values(jacfwd(pullback)(ones({2}))), (Values{6, 0, 0, 12}));
}

TEST(Vjp, TakesACotangentTreeAndGivesOneForEachArgument) {
  const auto f = [](const Tensor& x, const Tensor& y) { return std::vector{x * y, x + y}; };
  const auto pullback = vjp(f, 2.0, 5.0).second;
  const auto [dx, dy] = pullback({scalar(1.0), scalar(10.0)});
  EXPECT_EQ(number(dx), 15);
  EXPECT_EQ(number(dy), 12);
  EXPECT_THAT([&] { pullback({scalar(1.0)}); },
              refuses<ArgumentError>("1 item(s) where the result has a container of 2"));
}

TEST(Hvp, MultipliesTheHessianOfAllArguments) {
  // The Hessian of a x² in (x, a) is [[2a, 2x], [2x, 0]].
  const auto [x, a] = hvp(weighted_squares, std::tuple(2.0, 3.0), std::tuple(1.0, 10.0));
  EXPECT_EQ(number(x), 46);
  EXPECT_EQ(number(a), 4);
}

TEST(TreeJacobian, HasTheValuesTreeOutsideAndTheArgumentsInside) {
  const auto f = [](const Tensor& x, const Tensor& a) {
    return std::pair(std::vector{a * x, sum(x * x)}, std::map<int, Tensor>{{4, a * a}});
  };
  const auto check = [](const auto& jacobian) {
    EXPECT_EQ(values(std::get<0>(jacobian.first[0])), (Values{3, 0, 0, 3}));
    EXPECT_EQ(values(std::get<1>(jacobian.first[0])), (Values{1, 2}));
    EXPECT_EQ(values(std::get<0>(jacobian.first[1])), (Values{2, 4}));
    EXPECT_EQ(number(std::get<1>(jacobian.second.at(4))), 6);
  };
  check(jacfwd<0, 1>(f)(tensor({1.0, 2.0}), 3.0));
  check(jacrev<0, 1>(f)(tensor({1.0, 2.0}), 3.0));
}

TEST(TreeJacobian, OfAStructByAStructIsATupleOfItsMembers) {
  // (s x + c)² has the Hessian 2 [[x², x], [x, 1]] in (s, c).
  const auto [slope, intercept, power] = hessian(on_line)(Line{scalar(2.0), scalar(1.0), 2}, 3.0);
  EXPECT_THAT(values(stack(tree_leaves(std::pair(slope, intercept)))), near({18, 6, 6, 2}));
  EXPECT_EQ(power, 2);
}

}  // namespace
}  // namespace tenfold::tree_cases
