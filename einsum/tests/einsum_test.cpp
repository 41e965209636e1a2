#include "tenfold/einsum.h"

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <thread>

#include "einsum/tests/reference.h"
#include "runtime/src/core/tensor_impl.h"
#include "tenfold/caches.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold::einsum_testing {
namespace {

/// `equation` gives what the loops give for `spelled_out`.
void expect_means(const EinsumEquation& equation, const std::string& spelled_out,
                  const std::vector<Shape>& shapes, const EinsumOptions& options = {}) {
  SCOPED_TRACE(spelled_out);
  std::mt19937 random(1);
  const std::vector<Tensor> operands = random_operands(random, shapes);
  expect_same(einsum(equation, operands, options),
              naive_einsum(make_problem(spelled_out, shapes), operands));
}

void expect_right(const std::string& equation, const std::vector<Shape>& shapes,
                  const EinsumOptions& options = {}) {
  expect_means(equation, equation, shapes, options);
}

TEST(Einsum, PermutesSumsAndTakesDiagonalsOfOneOperand) {
  expect_right("->", {{}});
  expect_right("ijk->kij", {{2, 3, 4}});
  expect_right("ijk->j", {{2, 3, 4}});
  expect_right("ii->", {{3, 3}});
  expect_right("ijiji->ji", {{2, 3, 2, 3, 2}});
}

TEST(Einsum, KeepsLabelsInStepAcrossTwoDiagonalsAndASum) {
  expect_same(einsum("kaabb->ba", reshape(arange(72.0), {2, 2, 2, 3, 3})),
              tensor({36.0, 90.0, 44.0, 98.0, 52.0, 106.0}, {3, 2}));
}

TEST(Einsum, ContractsPairs) {
  expect_right("ij,jk->ik", {{2, 3}, {3, 4}});
  expect_right("ij,jk->ki", {{2, 3}, {3, 4}});
  expect_right("bij,bkj->kbi", {{2, 3, 4}, {2, 5, 4}});
  expect_right("abcd,dxby->yaxc", {{2, 3, 4, 2}, {2, 3, 3, 2}});
  expect_right("i,j->ij", {{2}, {3}});
  expect_right("ij,ji->ij", {{2, 3}, {3, 2}});
  expect_right(",ij->ji", {{}, {3, 2}});
}

TEST(Einsum, ContractsHyperEdges) {
  expect_right("ir,jr,kr->ijk", {{2, 3}, {4, 3}, {5, 3}});
  expect_right("i,i,i,ij->ij", {{3}, {3}, {3}, {3, 2}});
}

TEST(Einsum, FillsDiagonalsOfTheResult) {
  expect_right("i->ii", {{3}});
  expect_right("ij,j->jiijj", {{2, 3}, {3}});
}

TEST(Einsum, LeavesZerosBesideANanOnTheResultsDiagonal) {
  const Tensor result = einsum("i->ii", tensor({std::nan(""), 1.0}));
  EXPECT_TRUE(std::isnan(result.item<double>({0, 0})));
  EXPECT_EQ(result.item<double>({0, 1}), 0.0);
  EXPECT_EQ(result.item<double>({1, 0}), 0.0);
}

TEST(Einsum, ImplicitResultHasSingleLabelsInAscendingOrder) {
  expect_means("ji", "ji->ij", {{2, 3}});
  expect_means("ii", "ii->", {{3, 3}});
  expect_means("aj,jB", "aj,jB->Ba", {{2, 3}, {3, 4}});
  expect_means("b...a", "bxya->xyab", {{2, 3, 4, 5}});
  expect_means("", "->", {{}});
}

TEST(Einsum, EllipsesAlignAtTheirEndsAndBroadcast) {
  expect_means("...ij,...jk->...ik", "xyij,yjk->xyik", {{2, 1, 2, 3}, {4, 3, 2}});
  expect_means("i...i->...", "ixyi->xy", {{2, 3, 4, 2}});
  expect_means("i...,...->i...", "i,x->ix", {{2}, {3}});
  expect_means("i...->i", "i->i", {{2}});
  expect_means("ij->...ji", "ij->ji", {{2, 3}});
}

TEST(Einsum, BroadcastsAContractedLabelOfExtentOne) {
  expect_same(einsum("ij,jk->ik", tensor({2.0, 3.0}, {2, 1}),
                     tensor({1.0, 4.0, 5.0, 6.0, 7.0, 9.0}, {3, 2})),
              tensor({26.0, 38.0, 39.0, 57.0}, {2, 2}));
}

TEST(Einsum, StrictOptionTakesExtentsOfOneThatAgree) {
  expect_right("ij,jk,kl->il", {{2, 1}, {1, 3}, {3, 1}}, {.strict = true});
}

TEST(Einsum, TakesSpacesParenthesesAndUnicodeLabels) {
  expect_means(" i j , ( j k,\tk l ) -> i l ", "ij,jk,kl->il", {{2, 3}, {3, 4}, {4, 2}});
  expect_means("αβ,β𝒌->𝒌α", "ij,jk->ki", {{2, 3}, {3, 4}});
  expect_means("中é,é1", "ij,jk->ki", {{2, 3}, {3, 4}});
}

TEST(Einsum, TakesAnyIntegerLabels) {
  constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();
  constexpr std::int64_t dots = EinsumEquation::ellipsis;
  expect_means(EinsumEquation::from_labels({{huge, 0}, {0, -7}}), "ij,jk->ki", {{2, 3}, {3, 4}});
  expect_means(EinsumEquation::from_labels({{0, 1}, {1, 2}}, {}), "ij,jk->", {{2, 3}, {3, 4}});
  expect_means(EinsumEquation::from_labels({{dots, 5}}, {5, dots}), "xyi->ixy", {{2, 3, 4}});
}

EinsumEquation matrix_chain(std::int64_t length) {
  std::vector<EinsumEquation::Labels> inputs;
  inputs.reserve(length);
  for (std::int64_t i = 0; i < length; ++i) inputs.push_back({i, i + 1});
  return EinsumEquation::from_labels(inputs, {0, length});
}

TEST(Einsum, SeventyOneLabelsGiveFibonacciNumbers) {
  const std::vector<Tensor> operands(70, tensor({1.0, 1.0, 1.0, 0.0}, {2, 2}));
  expect_same(
      einsum(matrix_chain(70), operands),
      tensor({308061521170129.0, 190392490709135.0, 190392490709135.0, 117669030460994.0}, {2, 2}));
}

TEST(Einsum, ContractsThousandsOfOperands) {
  const std::vector<Tensor> shears(3000, tensor({1.0, 1.0, 0.0, 1.0}, {2, 2}));
  expect_same(einsum(matrix_chain(3000), shears), tensor({1.0, 3000.0, 0.0, 1.0}, {2, 2}));
}

TEST(Einsum, LabelsOfExtentOneDoNotSwellIntermediates) {
  std::vector<EinsumEquation::Labels> inputs(4);
  for (std::int64_t label = 0; label < 120; ++label) {
    inputs[label % 2].push_back(label);
    inputs[2 + label % 2].push_back(label);
  }
  const std::vector<Tensor> operands(4, full(Shape::filled(60, 1), 3.0));
  expect_same(einsum(EinsumEquation::from_labels(inputs, {0}), operands,
                     {.optimize = EinsumOrder::LeftToRight}),
              tensor({81.0}));
}

TEST(Einsum, AnEmptySumIsZeroWhateverItMultiplies) {
  expect_same(einsum("ij,jk,kl->il", ones({2, 0}), ones({0, 3}), ones({3, 2})), zeros({2, 2}));
  expect_same(einsum("i,j->j", ones({0}), tensor({std::nan("")})), zeros({1}));
  expect_same(einsum("ij,jk->ik", ones({0, 2}, int32), ones({2, 3}, int32)), zeros({0, 3}, int32));
  expect_right("i,i->i", {{1}, {0}});
}

TEST(Einsum, FollowsPathsWithStepsOfAnyLength) {
  const std::vector<Shape> shapes = {{2, 3}, {3, 4, 2}, {4, 2}, {2, 3}};
  for (const EinsumPath& path : std::vector<EinsumPath>{
           {{3, 0}, {0, 1}, {1, 0}}, {{0, 1, 2, 3}}, {{1}, {0, 2, 3}, {0, 1}, {0}}}) {
    expect_right("ab,bcx,cd,de->ea", shapes, {.optimize = path});
  }
  expect_right("ab,bcx,cd,de->ea", shapes, {.optimize = einsum_path("ab,bcx,cd,de->ea", shapes)});
  expect_right("ij->j", {{2, 3}}, {.optimize = EinsumPath{}});
}

TEST(Einsum, RandomEquationsAgreeWithNestedLoops) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 600; ++trial) {
    const Problem problem = random_problem(random, 1 + trial % 13, 2 + trial % 6);
    SCOPED_TRACE(problem.equation());
    std::vector<Tensor> operands = random_operands(random, problem.shapes);
    const Tensor expected = naive_einsum(problem, operands);
    expect_same(einsum(problem.equation(), operands, {.optimize = EinsumOrder::LeftToRight}),
                expected);
    const DType dtype = trial % 2 == 0 ? float64 : complex128;
    operands.back() = astype(operands.back(), dtype);
    expect_same(einsum(problem.equation(), operands), astype(expected, dtype));
  }
}

TEST(EinsumDTypes, PromotesAllOperandsBeforeAnyStep) {
  const Tensor large = full({2}, 1 << 30, int32);
  expect_same(einsum("(i,i),->", large, large, ones({}, float32)), scalar(std::ldexp(1.0, 61)));
  expect_same(einsum("i,->", ones({3}, bool_), ones({}, int32)), scalar(3, int32));
}

TEST(EinsumDTypes, Int32StaysInt32AndWraps) {
  expect_same(einsum("i->", full({5}, 1 << 30, int32)), scalar(1 << 30, int32));
  expect_same(einsum("i,i", full({5}, 1 << 30, int32), ones({5}, int32)), scalar(1 << 30, int32));
}

TEST(EinsumDTypes, BoolsAreCombinedWithAndAndOr) {
  const Tensor edges = tensor({false, true, true, false, false, true, false, false, false}, {3, 3});
  expect_same(einsum("ij,jk->i", edges, edges), tensor({true, false, false}));
  expect_same(einsum("ij->j", edges), tensor({false, true, true}));
  expect_same(einsum("ij,ji->ij", edges, edges), zeros({3, 3}, bool_));
  expect_same(einsum("ij->ii", slice(edges, {{.start = 1}})),
              tensor({true, false, false, false}, {2, 2}));
}

TEST(EinsumDTypes, ComplexOperandsAreNotConjugated) {
  const Tensor z = tensor({std::complex(1.0, 2.0), std::complex(0.0, 1.0)});
  expect_same(einsum("i,i", z, z), scalar(std::complex(-4.0, 4.0)));
}

TEST(EinsumDTypes, AWeakOperandDoesNotWiden) {
  const Tensor two = with_weakness(scalar(2.0), true);
  expect_same(einsum(",i", two, ones({2}, float32)), full({2}, 2, float32));
  expect_same(einsum(",i", two, ones({2}, int32)), full({2}, 2, float64));
  EXPECT_FALSE(einsum("", two).is_weak());
}

TEST(EinsumScaled, TakesOperandsInBraces) {
  const Tensor large = tensor({0x3p1000, 0x4p1000}, {2});
  const auto [mantissa, exponent] = einsum_scaled("i,i", {large, large});
  const int rest = static_cast<int>(exponent.item<std::int64_t>() - 2000);
  EXPECT_EQ(std::ldexp(mantissa.item<double>(), rest), 25);
}

TEST(EinsumCache, HitsOnlyForTheSameEquationShapesAndOptions) {
  clear_cache(Cache::EinsumPlans);
  const CacheStatistics before = cache_statistics(Cache::EinsumPlans);
  const Tensor a = ones({2, 2});
  for (int round = 0; round < 2; ++round) {
    einsum("ij,jk", a, a);
    einsum("ij,kj", a, a);
    einsum("ij,jk", a, ones({2, 3}));
    einsum("ij,jk", {a, a}, {.strict = true});
    einsum("ij,jk", {a, a}, {.optimize = EinsumOrder::LeftToRight});
    einsum("ij,jk", {a, a}, {.optimize = EinsumPath{{1, 0}}});
    einsum(EinsumEquation::from_labels({{0, 1}, {1, 2}}), a, a);
    einsum(EinsumEquation::from_labels({{0, 1}, {1, 2}}, {}), a, a);
  }
  const CacheStatistics after = cache_statistics(Cache::EinsumPlans);
  EXPECT_EQ(after.entries, 8);
  EXPECT_EQ(after.misses - before.misses, 8);
  EXPECT_EQ(after.hits - before.hits, 8);
}

TEST(EinsumCache, KeepsToItsLimit) {
  const std::size_t limit = cache_statistics(Cache::EinsumPlans).limit_bytes;
  expect_right("ij,jk->ik", {{2, 3}, {3, 4}});
  set_cache_limit(Cache::EinsumPlans, 0);
  expect_right("ij,jk->ik", {{2, 3}, {3, 4}});
  EXPECT_EQ(cache_statistics(Cache::EinsumPlans).bytes, 0);
  set_cache_limit(Cache::EinsumPlans, limit);
}

TEST(EinsumCache, IsSharedByThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([] {
      for (int n = 1; n < 40; ++n) {
        EXPECT_EQ(einsum("i,ij,j", ones({n}), ones({n, 2}), ones({2})).item<double>(), 2 * n);
        if (n % 16 == 0) clear_cache(Cache::EinsumPlans);
      }
    });
  }
}

}  // namespace
}  // namespace tenfold::einsum_testing
