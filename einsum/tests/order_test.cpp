#include <gtest/gtest.h>

#include <gmock/gmock.h>
#include <algorithm>
#include <limits>

#include "einsum/tests/reference.h"
#include "runtime/src/core/sizes.h"
#include "tenfold/einsum.h"

namespace tenfold::einsum_testing {
namespace {

using LabelLists = std::vector<EinsumEquation::Labels>;

EinsumPlan plan_with_extent(const LabelLists& inputs, Dim extent,
                            const EinsumOptions& options = {}) {
  std::vector<Shape> shapes;
  for (const auto& labels : inputs) shapes.push_back(Shape::filled(labels.size(), extent));
  return einsum_path(EinsumEquation::from_labels(inputs, {}), shapes, options);
}

const std::vector<Shape> chain_shapes = {{10, 100}, {100, 5}, {5, 50}};

TEST(EinsumPlan, CountsAMultiplicationAndAnAdditionForEachTerm) {
  const EinsumPlan plan = einsum_path("ij,jk,kl->il", chain_shapes);
  EXPECT_EQ(plan.path, (EinsumPath{{0, 1}, {1, 0}}));
  EXPECT_EQ(plan.flops, 2 * (10 * 100 * 5 + 10 * 5 * 50));
  EXPECT_EQ(plan.peak_size, 500);
  EXPECT_TRUE(plan.sliced.empty());
  EXPECT_EQ(to_string(plan),
            "15000 flops, largest result 500 elements\n"
            "operands              flops         size  equation\n"
            "[0, 1]                10000           50  ij,jk->ik\n"
            "[1, 0]                 5000          500  ik,kl->il");
}

TEST(EinsumPlan, CountsProductsAndAnOperandsOwnSumOnce) {
  EXPECT_EQ(einsum_path("ix,j->ij", {{3, 7}, {5}}).flops, 3 * 7 + 3 * 5);
  const EinsumPlan single = einsum_path("ij->ii", {{3, 7}});
  EXPECT_EQ(single.path, EinsumPath{{0}});
  EXPECT_EQ(single.flops, 21);
  EXPECT_EQ(single.peak_size, 9);
}

TEST(EinsumPlan, ParenthesesFixTheOrderUnlessAPathIsGiven) {
  EXPECT_EQ(einsum_path("ij,(jk,kl)->il", chain_shapes).flops, 150000);
  EXPECT_EQ(einsum_path("ij,(jk,kl)", chain_shapes, {.optimize = EinsumOrder::LeftToRight}).flops,
            150000);
  EXPECT_EQ(einsum_path("ij,(jk,kl)", chain_shapes, {.optimize = EinsumPath{{0, 1}, {0, 1}}}).flops,
            15000);
}

TEST(EinsumPlan, OperandsInsideParenthesesAreOrderedAutomatically) {
  const std::vector<Shape> shapes = {{9, 9}, {9, 9}, {9}, {9}};
  EXPECT_EQ(einsum_path("(ij,jk,k),i", shapes).flops, 2 * (81 + 81 + 9));
  EXPECT_EQ(einsum_path("(ij,jk,k),i", shapes, {.optimize = EinsumOrder::LeftToRight}).flops,
            2 * (729 + 81 + 9));
}

TEST(EinsumPlan, DeepParenthesesNeedNoStack) {
  const std::string equation = std::string(200000, '(') + "i,i" + std::string(200000, ')');
  EXPECT_EQ(einsum_path(equation, {{3}, {3}}).flops, 6);
}

// Cormen et al., Introduction to Algorithms, section 15.2: 15,125 multiplications.
TEST(EinsumPlan, FindsTheTextbookMatrixChainOrder) {
  const EinsumPlan plan = einsum_path("ab,bc,cd,de,ef,fg->ag",
                                      {{30, 35}, {35, 15}, {15, 5}, {5, 10}, {10, 20}, {20, 25}});
  EXPECT_EQ(plan.flops, 2 * 15125);
}

TEST(EinsumPlan, TakesAnOuterProductWhereThatIsCheapest) {
  EXPECT_EQ(einsum_path("ijk,i,j->k", {{2, 2, 100}, {2}, {2}}).flops, 4 + 2 * 400);
}

double least_flops_of_all_paths(const Problem& problem, EinsumPath& path) {
  const auto left = static_cast<int>(problem.terms.size() - path.size());
  if (left == 1) return einsum_path(problem.equation(), problem.shapes, {.optimize = path}).flops;
  double least = std::numeric_limits<double>::infinity();
  for (int second = 1; second < left; ++second) {
    for (int first = 0; first < second; ++first) {
      path.push_back({first, second});
      least = std::min(least, least_flops_of_all_paths(problem, path));
      path.pop_back();
    }
  }
  return least;
}

TEST(EinsumPlan, NoPathBeatsTheAutomaticOneForFewOperands) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 60; ++trial) {
    const Problem problem = random_problem(random, 3 + trial % 4, 8);
    EinsumPath path;
    EXPECT_EQ(einsum_path(problem.equation(), problem.shapes).flops,
              least_flops_of_all_paths(problem, path))
        << problem.equation();
  }
}

TEST(EinsumPlan, TheAutomaticOrderIsNeverWorseThanLeftToRight) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 100; ++trial) {
    const Problem problem = random_problem(random, 11 + trial % 5, 4 + trial % 10);
    const EinsumOptions in_turn = {.optimize = EinsumOrder::LeftToRight};
    EXPECT_LE(einsum_path(problem.equation(), problem.shapes).flops,
              einsum_path(problem.equation(), problem.shapes, in_turn).flops);
  }
}

TEST(EinsumPlan, ItsPathGivesTheSamePlanAgain) {
  std::mt19937 random(4);
  for (int operands = 1; operands < 40; ++operands) {
    const Problem problem = random_problem(random, operands, 26);
    const EinsumPlan plan = einsum_path(problem.equation(), problem.shapes);
    EXPECT_EQ(to_string(einsum_path(problem.equation(), problem.shapes, {.optimize = plan.path})),
              to_string(plan));
  }
}

TEST(EinsumPlan, AShuffledChainOfThousandsIsContractedByVectors) {
  constexpr int length = 5000;
  LabelLists inputs = {{0}, {length}};
  for (int i = 0; i < length; ++i) inputs.push_back({i, i + 1});
  std::shuffle(inputs.begin(), inputs.end(), std::mt19937(5));
  const EinsumPlan plan = plan_with_extent(inputs, 100);
  EXPECT_EQ(plan.flops, 2.0 * (length * 100 * 100 + 100));
  EXPECT_EQ(plan.peak_size, 100);
}

TEST(EinsumPlan, ThousandsOfOperandsMayShareOneLabelOrNone) {
  EXPECT_EQ(plan_with_extent(LabelLists(5000, {0}), 3).flops, 3 * 5000);
  EXPECT_EQ(plan_with_extent(LabelLists(5000), 3).flops, 4999);
}

TEST(EinsumPlan, ABatchedTreeIsContractedFromItsLeaves) {
  // A binary tree, with a batch of vectors at each leaf. Upwards, no step exceeds 1000 × 8 × 8.
  constexpr int leaves = 32;
  LabelLists inputs;
  std::vector<Shape> shapes;
  for (int node = 1; node < 2 * leaves; ++node) {
    const bool is_leaf = node >= leaves;
    inputs.push_back(is_leaf ? LabelLists::value_type{0, node}
                             : LabelLists::value_type{node, 2 * node, 2 * node + 1});
    shapes.push_back(is_leaf ? Shape{1000, 8} : Shape{8, 8, 8});
  }
  EXPECT_LE(einsum_path(EinsumEquation::from_labels(inputs, {0}), shapes).peak_size, 64000);
}

TEST(EinsumPlan, CostsStopAtTheLargestDouble) {
  for (const int half : {2, 20}) {
    LabelLists inputs(2 * half);
    for (int label = 0; label < 30 * half; ++label) {
      inputs[label % half].push_back(label);
      inputs[half + label / 30].push_back(label);
    }
    const EinsumPlan plan = plan_with_extent(inputs, std::int64_t{1} << 60);
    EXPECT_EQ(plan.flops, std::numeric_limits<double>::max());
    EXPECT_EQ(plan.path.size(), inputs.size() - 1);
  }
}

TEST(EinsumPlan, EmptyExtentsCostNothing) {
  LabelLists ring;
  for (int i = 0; i < 20; ++i) ring.push_back({i, (i + 1) % 20});
  EXPECT_EQ(plan_with_extent(ring, 0).flops, 0);
}

TEST(EinsumPlan, ASymbolicExtentHasANominalSize) {
  const Dim n = symbol("n");
  EXPECT_EQ(einsum_path("ij,jk,k->i", {{n, n}, {n, n}, {n}}).flops, 4 * 256 * 256);
  const std::vector<Shape> shapes = {{n, 100}, {100, 100}, {100, 10}};
  for (const auto& [hint, first] : {std::pair(2, std::vector{0, 1}), {1000, {1, 2}}}) {
    const HintScope hints({{"n", hint}});
    EXPECT_THAT(einsum_path("ij,jk,kl->il", shapes).path[0],
                testing::UnorderedElementsAreArray(first));
  }
}

}  // namespace
}  // namespace tenfold::einsum_testing
