#include "einsum/src/order/search.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "einsum/src/order/annealing.h"
#include "einsum/src/order/greedy_order.h"
#include "einsum/src/order/optimal_order.h"
#include "einsum/src/order/reconfiguration.h"
#include "einsum/src/order/simplify.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/threads/thread_pool.h"
#include "tenfold/settings.h"

namespace tenfold::contraction {
namespace {

using Clock = Effort::Clock;

/// Up to this many operands, the exact search takes no longer than a greedy one.
constexpr std::size_t always_exact = 10;

/// With no limit given, a search does one unit of work for this many flops of the contraction,
/// which on one thread makes it take about as long, but no more work than this in all.
constexpr double flops_for_a_unit_of_work = 100;
constexpr double most_default_work = 3e8;
/// It then makes this many trials at a time, whatever the number of threads.
constexpr int default_batch = 4;

/// A trial does about this much work at most, so that a long search makes many.
constexpr double most_trial_work = 1e8;
/// For each label of each operand.
constexpr std::int64_t work_of_a_greedy_order = 200;

std::int64_t axis_count(const Hypergraph& graph) {
  auto count = static_cast<std::int64_t>(graph.terms.size());
  for (const Labels& term : graph.terms) count += std::ssize(term);
  return count;
}

/// The problem that is left when what is plainly harmless has been merged.
class Simplified {
 public:
  explicit Simplified(const Hypergraph& whole)
      : tree_(whole),
        roots_(simplify(tree_, whole.extents.size())),
        core_(tree_.subproblem(roots_)) {}

  const Hypergraph& core() const { return core_; }

  /// The order of the whole that ends with this one of the core.
  std::vector<Merge> completed(std::span<const Merge> order) const {
    std::vector<Merge> merges = tree_.merges();
    std::vector<Node> nodes = roots_;
    for (const auto [left, right] : order) {
      merges.push_back({nodes[left], nodes[right]});
      nodes.push_back(tree_.operand_count() + static_cast<Node>(merges.size()) - 1);
    }
    return merges;
  }

 private:
  ContractionTree tree_;
  std::vector<Node> roots_;
  Hypergraph core_;
};

struct Trial {
  MutableTree whole;
  std::optional<SlicedTree> sliced;
};

class Search {
 public:
  Search(const Hypergraph& graph, const EinsumSearch& options,
         const std::optional<MemoryLimit>& limit)
      : graph_(graph),
        options_(options),
        limit_(limit),
        best_(graph, greedy_order(graph), options.minimize) {
    if (!options.time_limit) return;
    // A century stands for any longer time, which the clock could not hold.
    const std::chrono::duration<double> seconds(std::min(*options.time_limit, 3e9));
    deadline_ = start_ + std::chrono::duration_cast<Clock::duration>(seconds);
  }

  SlicedTree run() && {
    const std::size_t count = graph_.terms.size();
    const bool is_exact =
        count <= always_exact || (count <= most_operands_for_optimal_order &&
                                  SubsetSearch::work(count, graph_.extents.size()) <= work_left());
    if (is_exact) {
      best_ = tree_of(optimal_order(graph_, options_.minimize));
    } else {
      polish(6);
    }
    if (limit_) slice_best();
    // The best order need not be the best once it is sliced.
    if ((!is_exact || (limit_ && !best_sliced_->sliced().empty())) && can_go_on()) make_trials();
    if (!is_exact) polish(10);
    if (!limit_) return {graph_, best_.order(), {}};
    slice_best();
    return std::move(*best_sliced_);
  }

 private:
  bool is_default() const { return !options_.time_limit && !options_.trials; }

  double best_flops() const { return best_sliced_ ? best_sliced_->total_flops() : best_.flops(); }

  /// It shrinks as the contraction gets cheaper.
  std::int64_t work_left() const {
    if (!is_default()) return std::numeric_limits<std::int64_t>::max();
    const double work = std::min(best_flops() / flops_for_a_unit_of_work, most_default_work);
    return static_cast<std::int64_t>(work) - spent_;
  }

  bool can_go_on() const {
    if (is_stopped_ || Clock::now() >= deadline_) return false;
    if (!is_default()) return !options_.trials || trials_ < *options_.trials;
    const std::int64_t least = 2 * work_of_a_greedy_order * axis_count(graph_);
    return best_.cost() < greatest_merge_cost && work_left() > default_batch * least;
  }

  MutableTree tree_of(std::span<const Merge> order) const {
    return {graph_, order, options_.minimize};
  }

  void consider(MutableTree tree) {
    if (tree.merit() < best_.merit()) best_ = std::move(tree);
  }

  void consider(SlicedTree tree) {
    const auto merit = [&](const SlicedTree& each) {
      const double memory = std::max(each.memory(limit_->in_reverse_mode), limit_->elements);
      return Merit{memory, each.cost(sliced_objective(options_.minimize))};
    };
    if (!best_sliced_ || merit(tree) < merit(*best_sliced_)) best_sliced_ = std::move(tree);
  }

  /// After each label the tree is warmed a little, to settle into a shape that suits the slice.
  SlicedTree sliced(const MutableTree& whole, std::int64_t sweeps, Dice& dice,
                    Effort& effort) const {
    const auto rearrange = [&](const Hypergraph& slice, const std::vector<Merge>& order) {
      if (effort.is_over()) return order;
      MutableTree tree(slice, order, options_.minimize);
      anneal(tree, {.sweeps = sweeps, .first_beta = 6, .last_beta = 15}, dice, effort);
      reconfigure(tree, 6, dice, effort);
      return tree.order();
    };
    SlicedTree tree =
        slice_to_fit(graph_, {graph_, whole.order(), {}}, *limit_, options_.minimize, rearrange);
    effort.spend(work_of_a_greedy_order * axis_count(graph_) * std::ssize(tree.sliced()));
    return tree;
  }

  void slice_best() {
    Dice dice(options_.seed, -1);
    Effort effort(is_stopped_ ? 0 : std::min<std::int64_t>(work_left() / 4, most_trial_work),
                  deadline_);
    consider(sliced(best_, 16, dice, effort));
    spent_ += effort.spent();
  }

  void polish(int width) {
    if (is_stopped_ || best_.cost() >= greatest_merge_cost) return;
    Dice dice(options_.seed, -width);
    Effort effort(std::min<std::int64_t>(work_left() / 2, most_trial_work), deadline_);
    MutableTree tree = best_;
    reconfigure(tree, width, dice, effort);
    spent_ += effort.spent();
    consider(std::move(tree));
  }

  /// It depends on its number and its effort alone. Later ones cool more slowly.
  Trial trial(const Simplified& problem, std::int64_t number, Effort& effort) const {
    const DefaultFloatMode mode;
    const Hypergraph& core = problem.core();
    Dice dice(options_.seed, number);
    MutableTree tree(core, random_greedy_order(core, dice), options_.minimize);
    effort.spend(work_of_a_greedy_order * axis_count(graph_));

    double sweep_work = 1;
    for (Node node = tree.operand_count(); node <= tree.root(); ++node) {
      sweep_work += 16 + 3 * static_cast<double>(tree[node].labels.size());
    }
    const double most_work = std::min(most_trial_work, 0.5 * static_cast<double>(effort.left()));
    const double sweeps =
        std::min(64 * std::exp2(static_cast<double>(number) / 2), most_work / sweep_work);
    anneal(tree,
           {.sweeps = static_cast<std::int64_t>(sweeps),
            .first_beta = dice.between(0.5, 8),
            .last_beta = 15},
           dice, effort);
    MutableTree whole = tree_of(problem.completed(tree.order()));
    reconfigure(whole, 8, dice, effort);
    if (!limit_) return {std::move(whole), {}};
    return {whole, sliced(whole, static_cast<std::int64_t>(sweeps / 8), dice, effort)};
  }

  void make_trials() {
    const Simplified problem(graph_);
    if (problem.core().terms.size() == 1) return consider(tree_of(problem.completed({})));
    while (can_go_on()) {
      std::int64_t count = is_default() ? default_batch : num_threads();
      if (options_.trials) count = std::min(count, *options_.trials - trials_);
      const std::int64_t limit =
          is_default() ? work_left() / count : 2 * static_cast<std::int64_t>(most_trial_work);
      std::vector<Effort> efforts(count, Effort(limit, deadline_));
      std::vector<std::optional<Trial>> trees(count);
      parallel_for(count, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
          // A copy, since neighbours in the list would share a line of the cache.
          Effort effort = efforts[i];
          trees[i] = trial(problem, trials_ + i, effort);
          efforts[i] = effort;
        }
      });
      for (std::int64_t i = 0; i < count; ++i) {
        spent_ += efforts[i].spent();
        consider(std::move(trees[i]->whole));
        if (limit_) consider(std::move(*trees[i]->sliced));
      }
      trials_ += count;
      report();
    }
  }

  void report() {
    if (!options_.progress) return;
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    is_stopped_ = !options_.progress({trials_, elapsed.count(), best_flops(),
                                      limit_ ? best_sliced_->peak_size() : best_.peak_size()});
  }

  const Hypergraph& graph_;
  const EinsumSearch& options_;
  std::optional<MemoryLimit> limit_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point deadline_ = Clock::time_point::max();
  MutableTree best_;
  std::optional<SlicedTree> best_sliced_;
  std::int64_t trials_ = 0;
  std::int64_t spent_ = 0;
  bool is_stopped_ = false;
};

}  // namespace

SlicedTree search_order(const Hypergraph& graph, const EinsumSearch& options,
                        const std::optional<MemoryLimit>& limit) {
  if (graph.terms.size() <= always_exact && !limit)
    return {graph, optimal_order(graph, options.minimize), {}};
  return Search(graph, options, limit).run();
}

}  // namespace tenfold::contraction
