#include "einsum/src/order/choose_order.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>

#include "einsum/src/order/search.h"
#include "runtime/src/core/fail.h"

namespace tenfold::contraction {
namespace {

/// With no search, it goes from left to right.
Node merge_into_one(ContractionTree& tree, std::span<const Node> roots,
                    const EinsumSearch* search) {
  if (search == nullptr || roots.size() <= 2) {
    Node result = roots.front();
    for (const Node next : roots.subspan(1)) result = tree.merge(result, next);
    return result;
  }
  // Groups in parentheses share the time by their numbers of merges.
  EinsumSearch share = *search;
  if (share.time_limit) {
    *share.time_limit *= static_cast<double>(roots.size() - 1) / (tree.operand_count() - 1);
  }
  return tree.merge_all(roots, search_order(tree.subproblem(roots), share));
}

const EinsumSearch& default_search() {
  static const auto* const search = new EinsumSearch;
  return *search;
}

void follow_parentheses(ContractionTree& tree, const Notation& notation,
                        const EinsumSearch* search) {
  std::vector<Node> items;
  auto group = notation.groups.begin();
  for (std::size_t operand = 0; operand < notation.inputs.size(); ++operand) {
    items.push_back(static_cast<Node>(operand));
    for (; group != notation.groups.end() && group->end == operand + 1; ++group) {
      const Node result = merge_into_one(tree, std::span(items).last(group->members), search);
      items.resize(items.size() - group->members);
      items.push_back(result);
    }
  }
  merge_into_one(tree, items, search);
}

void follow_path(ContractionTree& tree, const Notation& notation, const EinsumPath& path) {
  std::vector<Node> roots(notation.inputs.size());
  std::iota(roots.begin(), roots.end(), 0);
  for (std::size_t step = 0; step < path.size(); ++step) {
    std::vector<int> positions = path[step];
    std::sort(positions.begin(), positions.end());
    if (positions.empty() || positions.front() < 0 ||
        std::cmp_greater_equal(positions.back(), roots.size()) ||
        std::adjacent_find(positions.begin(), positions.end()) != positions.end()) {
      fail<ArgumentError>(
          "{}: step {} of the path is {}, but must name distinct positions from 0 to {}; each step "
          "removes its operands and appends their contraction",
          notation.title, step, list_to_string(path[step]), roots.size() - 1);
    }
    std::vector<Node> members;
    for (const int position : path[step]) members.push_back(roots[position]);
    for (const int position : std::views::reverse(positions)) roots.erase(roots.begin() + position);
    roots.push_back(merge_into_one(tree, members, &default_search()));
  }
  if (roots.size() > 1) {
    fail<ArgumentError>("{}: the path leaves {} of the {} operands, but must end with one",
                        notation.title, roots.size(), notation.inputs.size());
  }
}

}  // namespace

const EinsumPath* given_path(const EinsumOptions& options) {
  const auto* plan = std::get_if<EinsumPlan>(&options.optimize);
  if (plan == nullptr) return std::get_if<EinsumPath>(&options.optimize);
  if (!plan->sliced.empty()) {
    fail<UnsupportedError>("einsum: cannot slice the labels {}; pass the plan's path alone",
                           list_to_string(plan->sliced));
  }
  return &plan->path;
}

const EinsumSearch* given_search(const EinsumOptions& options) {
  if (const auto* order = std::get_if<EinsumOrder>(&options.optimize)) {
    return *order == EinsumOrder::LeftToRight ? nullptr : &default_search();
  }
  const auto* search = std::get_if<EinsumSearch>(&options.optimize);
  if (search == nullptr) return nullptr;
  if (search->time_limit && !(*search->time_limit >= 0 && std::isfinite(*search->time_limit))) {
    fail<ArgumentError>("einsum: time_limit is {}, but must be a finite number of seconds from 0",
                        *search->time_limit);
  }
  if (search->trials && *search->trials < 0) {
    fail<ArgumentError>("einsum: trials is {}, but must not be negative", *search->trials);
  }
  return search;
}

ContractionTree choose_order(const Notation& notation, const Network& network,
                             const EinsumOptions& options) {
  ContractionTree tree(hypergraph_of(network));
  if (const EinsumPath* path = given_path(options)) {
    follow_path(tree, notation, *path);
  } else {
    follow_parentheses(tree, notation, given_search(options));
  }
  return tree;
}

}  // namespace tenfold::contraction
