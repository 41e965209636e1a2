#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>

#include "einsum/src/order/annealing.h"
#include "einsum/src/order/greedy_order.h"
#include "einsum/src/order/reconfiguration.h"
#include "einsum/tests/reference.h"
#include "tenfold/einsum.h"
#include "tenfold/threads.h"

namespace tenfold::einsum_testing {
namespace {

using contraction::Hypergraph;
using contraction::MutableTree;

constexpr EinsumObjective objectives[] = {EinsumObjective::Flops, EinsumObjective::Memory,
                                          EinsumObjective::Time};

struct Labelled {
  std::vector<EinsumEquation::Labels> inputs;
  EinsumEquation::Labels output;
  std::vector<std::int64_t> extents;

  EinsumPlan plan(const EinsumOptions& options) const {
    std::vector<Shape> shapes;
    for (const auto& labels : inputs) {
      Shape& shape = shapes.emplace_back();
      for (const std::int64_t label : labels) shape.push_back(extents[label]);
    }
    return einsum_path(EinsumEquation::from_labels(inputs, output), shapes, options);
  }
};

/// Each label joins two or three operands, and the first is in the result too.
Labelled tangle(int operands, int labels, unsigned seed) {
  std::mt19937 random(seed);
  Labelled network = {std::vector<EinsumEquation::Labels>(operands), {0}, {}};
  std::vector<int> places(operands);
  std::iota(places.begin(), places.end(), 0);
  for (int label = 0; label < labels; ++label) {
    std::ranges::shuffle(places, random);
    for (int i = 0; i < (label % 5 == 0 ? 3 : 2); ++i) network.inputs[places[i]].push_back(label);
    network.extents.push_back(2 + static_cast<int>(random() % 4));
  }
  return network;
}

Hypergraph hypergraph_of(const Labelled& network) {
  Hypergraph graph = {{}, {0}, {network.extents.begin(), network.extents.end()}};
  for (const auto& labels : network.inputs) graph.terms.emplace_back(labels.begin(), labels.end());
  return graph;
}

/// The textbook's dynamic programme over the runs of a chain.
double least_chain_flops(const std::vector<std::int64_t>& extents) {
  const std::size_t n = extents.size();
  std::vector best(n, std::vector<double>(n));
  for (std::size_t span = 2; span < n; ++span) {
    for (std::size_t i = 0, j = span; j < n; ++i, ++j) {
      best[i][j] = std::numeric_limits<double>::max();
      for (std::size_t k = i + 1; k < j; ++k) {
        const auto product = static_cast<double>(2 * extents[i] * extents[k] * extents[j]);
        best[i][j] = std::min(best[i][j], best[i][k] + best[k][j] + product);
      }
    }
  }
  return best[0][n - 1];
}

TEST(EinsumSearch, FindsTheBestOrderOfAShuffledMatrixChain) {
  std::mt19937 random(1);
  for (const int length : {14, 25, 40}) {
    Labelled chain = {{}, {0, length}, {}};
    for (int i = 0; i <= length; ++i) chain.extents.push_back(8 + static_cast<int>(random() % 200));
    for (int i = 0; i < length; ++i) chain.inputs.push_back({i, i + 1});
    std::ranges::shuffle(chain.inputs, random);
    EXPECT_EQ(chain.plan({EinsumSearch{.trials = 12}}).flops, least_chain_flops(chain.extents));
  }
}

// A grid of side n has carving width n.
TEST(EinsumSearch, CutsASquareLatticeAtItsWidth) {
  constexpr int side = 8;
  Labelled lattice = {std::vector<EinsumEquation::Labels>(std::size_t{side} * side), {}, {}};
  for (int site = 0; site < side * side; ++site) {
    for (const int next : {site % side + 1 < side ? site + 1 : -1, site + side}) {
      if (next < 0 || next >= side * side) continue;
      for (const int end : {site, next}) lattice.inputs[end].push_back(std::ssize(lattice.extents));
      lattice.extents.push_back(2);
    }
  }
  std::ranges::shuffle(lattice.inputs, std::mt19937(2));
  EXPECT_EQ(
      lattice.plan({EinsumSearch{.minimize = EinsumObjective::Memory, .trials = 8}}).peak_size,
      1 << side);
}

TEST(EinsumSearch, EachObjectiveGetsTheBestOfAllPathsForFewOperands) {
  int differences = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Labelled network = tangle(5, 9, seed);
    double least_peak = std::numeric_limits<double>::max();
    double least_time = least_peak;
    // Every result but the last is written once and read once.
    const auto time_of = [](const EinsumPlan& plan) {
      double time = plan.flops;
      for (const EinsumPlan::Step& step : plan.steps) time += 64 * step.size;
      return time;
    };
    EinsumPath path;
    const std::function<void(int)> extend = [&](int left) {
      if (left == 1) {
        const EinsumPlan plan = network.plan({path});
        least_peak = std::min(least_peak, plan.peak_size);
        least_time = std::min(least_time, time_of(plan));
      }
      for (int pair = 0; pair < left * left; ++pair) {
        if (pair / left >= pair % left) continue;
        path.push_back({pair / left, pair % left});
        extend(left - 1);
        path.pop_back();
      }
    };
    extend(5);
    EXPECT_EQ(network.plan({EinsumSearch{EinsumObjective::Memory}}).peak_size, least_peak);
    EXPECT_EQ(time_of(network.plan({EinsumSearch{EinsumObjective::Time}})), least_time);
    differences += time_of(network.plan({})) > least_time ? 1 : 0;
  }
  EXPECT_GT(differences, 0);
}

TEST(EinsumSearch, LocalMovesKeepEveryCostAsAFreshCountHasIt) {
  int mended = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Hypergraph graph = hypergraph_of(tangle(4 + static_cast<int>(seed), 16, seed));
    const EinsumObjective objective = objectives[seed % 3];
    MutableTree tree(graph, contraction::greedy_order(graph), objective);
    const auto expect_fresh = [&] {
      const MutableTree fresh(graph, tree.order(), objective);
      EXPECT_NEAR(tree.cost() / fresh.cost(), 1, 1e-14);
      contraction::ContractionTree counted(graph);
      for (const auto [left, right] : tree.order()) counted.merge(left, right);
      EXPECT_EQ(tree.flops(), counted.total_flops());
    };
    contraction::Dice dice(seed, 0);
    contraction::Effort effort;
    anneal(tree, {.sweeps = 50, .first_beta = 0.1, .last_beta = 0.1}, dice, effort);
    expect_fresh();
    const double hot = tree.cost();
    reconfigure(tree, 6, dice, effort);
    expect_fresh();
    EXPECT_LE(tree.cost(), hot);
    mended += tree.cost() < hot ? 1 : 0;
  }
  EXPECT_GT(mended, 25);
}

TEST(EinsumSearch, TheSeedAndTheTrialsFixTheResultAtAnyThreadCount) {
  const Labelled network = tangle(60, 80, 3);
  const auto path = [&](int threads, const EinsumSearch& search) {
    const ThreadScope scope(threads);
    return network.plan({search}).path;
  };
  for (const EinsumSearch& search : {EinsumSearch{}, EinsumSearch{.trials = 7, .seed = 5}}) {
    for (const int threads : {2, 5}) EXPECT_EQ(path(1, search), path(threads, search));
  }
  EXPECT_NE(path(2, {.trials = 7, .seed = 5}), path(2, {.trials = 7, .seed = 6}));
}

TEST(EinsumSearch, ProgressNeverWorsensAndMayEndTheSearch) {
  const ThreadScope scope(2);
  std::vector<EinsumProgress> reports;
  const auto note = [&](const EinsumProgress& progress) {
    reports.push_back(progress);
    return progress.trials < 6;
  };
  const EinsumPlan plan =
      tangle(60, 80, 4).plan({EinsumSearch{.time_limit = 1e300, .progress = note}});
  ASSERT_EQ(reports.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(reports, std::greater<>(), &EinsumProgress::flops));
  EXPECT_DOUBLE_EQ(reports.back().flops, plan.flops);
  EXPECT_EQ(reports.back().peak_size, plan.peak_size);

  const auto give_up = [](const EinsumProgress&) -> bool { throw std::range_error("enough"); };
  EXPECT_THROW(tangle(60, 80, 4).plan({EinsumSearch{.trials = 9, .progress = give_up}}),
               std::range_error);
}

TEST(EinsumSearch, ATimeLimitAloneEndsIt) {
  const Labelled network = tangle(60, 80, 5);
  const double greedy = network.plan({EinsumSearch{.time_limit = 0}}).flops;
  EXPECT_LE(network.plan({EinsumSearch{.time_limit = 0.05}}).flops, greedy);
}

TEST(EinsumSearch, LimitsThatMakeNoSenseAreRefused) {
  const Labelled network = tangle(3, 3, 6);
  for (const double seconds :
       {-1.0, std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THROW(network.plan({EinsumSearch{.time_limit = seconds}}), ArgumentError);
  }
  EXPECT_THROW(network.plan({EinsumSearch{.trials = -1}}), ArgumentError);
}

TEST(EinsumSearch, TenThousandOperandsOfANarrowLadderStayNarrow) {
  constexpr int rungs = 5000;
  Labelled ladder = {{}, {}, std::vector<std::int64_t>(std::size_t{3} * (rungs + 1), 4)};
  for (std::int64_t i = 0; i < rungs; ++i) {
    for (const int rail : {1, 2}) ladder.inputs.push_back({3 * i, 3 * i + rail, 3 * i + 3 + rail});
  }
  std::ranges::shuffle(ladder.inputs, std::mt19937(7));
  // From one end, each operand takes 4⁴ products.
  EXPECT_LE(ladder.plan({}).flops, 2.0 * 2 * rungs * 256);
}

}  // namespace
}  // namespace tenfold::einsum_testing
