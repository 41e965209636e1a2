#include "schedules/src/contractions/layouts.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "runtime/src/core/axes.h"
#include "runtime/src/cpu/contraction/result_orders.h"
#include "schedules/src/contractions/dot_uses.h"

// Contractions that feed one another form trees. Each has a few orders to choose from, and for each
// of those the cheapest way to get there is kept, from the leaves up.

namespace tenfold {
namespace {

/// Smaller results are left as their readers want them.
constexpr std::int64_t least_elements = 2048;

/// One order of a result's axes, outermost first.
struct State {
  AxisList order;
  /// Of this contraction and all the undecided ones before it.
  double nanoseconds = std::numeric_limits<double>::infinity();
  /// The state of each operand that this one takes.
  std::array<std::size_t, 2> sources = {};
};

/// One way in which an operand may lie.
struct Offer {
  Strides strides;
  double nanoseconds = 0;
};

class LayoutChooser {
 public:
  LayoutChooser(const Graph& graph, std::span<const NodePlacement> placements, const Folds& folds)
      : graph_(graph), placements_(placements), uses_(find_dot_uses(graph, folds)) {}

  std::map<NodeId, Shape> run() && {
    for (const auto& [id, use] : uses_) {
      weigh(id, use);
      if (!use.feeds_one_dot) {
        const std::vector<State>& states = states_.at(id);
        decide(id, std::ranges::min_element(states, {}, &State::nanoseconds) - states.begin());
      }
    }
    return std::move(chosen_);
  }

 private:
  /// The undecided contraction that an operand is, or is a permutation of, or else -1.
  NodeId source_of(NodeId operand) const {
    const NodeId id = graph_[operand].is(Op::Permute) ? graph_[operand].operands[0] : operand;
    return states_.contains(id) ? id : -1;
  }

  /// Given those of the contraction that it is, or is a permutation of.
  Strides seen_through(NodeId operand, const Shape& strides) const {
    const Node& node = graph_[operand];
    return DimLayout{
        0, node.is(Op::Permute) ? extents_of(strides, node.get<AxesAttributes>().axes) : strides}
        .fixed()
        .strides;
  }

  std::vector<Offer> offers_of(NodeId operand) const {
    const NodeId source = source_of(operand);
    if (source < 0) {
      const Node& node = graph_[operand];
      const auto found = chosen_.find(node.is(Op::Permute) ? node.operands[0] : operand);
      if (found != chosen_.end()) return {{seen_through(operand, found->second)}};
      const DimLayout& layout = placements_[operand].layout;
      return {{layout.is_static() ? layout.fixed().strides : dense_strides(node.type.shape)}};
    }
    std::vector<Offer> offers;
    for (const State& state : states_.at(source)) {
      offers.push_back(
          {seen_through(operand, strides_in_order(graph_[source].type.shape, state.order)),
           state.nanoseconds});
    }
    return offers;
  }

  void weigh(NodeId id, const DotUse& use) {
    const Node& dot = graph_[id];
    const auto& attributes = dot.get<DotAttributes>();
    const std::vector<Offer> lhs_offers = offers_of(dot.operands[0]);
    const std::vector<Offer> rhs_offers = offers_of(dot.operands[1]);
    const bool has_choice = !use.is_fixed && dot.size() >= least_elements;
    if (!has_choice && lhs_offers.size() * rhs_offers.size() == 1) {
      states_[id] = {{use.wanted, 0}};
      return;
    }
    const double copy = cpu_kernels::reordering_nanoseconds(
        dot.size() * static_cast<std::int64_t>(itemsize(dot.type.dtype)));
    std::vector<State> states(has_choice ? 4 : 1);
    for (std::size_t i = 0; i < lhs_offers.size(); ++i) {
      for (std::size_t j = 0; j < rhs_offers.size(); ++j) {
        const ArrayRef lhs = {nullptr, dot.type.dtype, graph_[dot.operands[0]].type.shape,
                              lhs_offers[i].strides};
        const ArrayRef rhs = {nullptr, dot.type.dtype, graph_[dot.operands[1]].type.shape,
                              rhs_offers[j].strides};
        const std::array<AxisList, 2> following =
            cpu_kernels::orders_following(attributes.dimensions, lhs, rhs);
        const bool lhs_is_larger =
            element_count(lhs.shape).value() >= element_count(rhs.shape).value();
        AxisList by_lifetime = following[lhs_is_larger ? 0 : 1];
        std::ranges::stable_sort(by_lifetime, {}, [&](int axis) { return use.lifetimes[axis]; });
        const std::array orders = {use.wanted, following[0], following[1], by_lifetime};
        for (std::size_t k = 0; k < states.size(); ++k) {
          if (std::find(orders.begin(), orders.begin() + k, orders[k]) != orders.begin() + k)
            continue;
          const double nanoseconds =
              lhs_offers[i].nanoseconds + rhs_offers[j].nanoseconds +
              (k > 0 && !use.feeds_only_dots ? copy : 0) +
              cpu_kernels::nanoseconds_in_order(attributes, lhs, rhs, dot.type.shape, orders[k]);
          if (nanoseconds < states[k].nanoseconds) states[k] = {orders[k], nanoseconds, {i, j}};
        }
      }
    }
    const double least = std::ranges::min_element(states, {}, &State::nanoseconds)->nanoseconds;
    // No reader gains more than a copy would cost.
    std::erase_if(states, [&](const State& state) { return state.nanoseconds > least + copy; });
    states_[id] = std::move(states);
  }

  void decide(NodeId root, std::size_t number) {
    for (std::vector work = {std::pair(root, number)}; !work.empty();) {
      const auto [id, index] = work.back();
      work.pop_back();
      const State state = states_.extract(id).mapped()[index];
      const Node& dot = graph_[id];
      if (!std::ranges::is_sorted(state.order))
        chosen_[id] = strides_in_order(dot.type.shape, state.order);
      for (const int side : {0, 1}) {
        if (const NodeId source = source_of(dot.operands[side]); source >= 0)
          work.emplace_back(source, state.sources[side]);
      }
    }
  }

  const Graph& graph_;
  std::span<const NodePlacement> placements_;
  std::map<NodeId, DotUse> uses_;
  /// Of the contractions that are not decided yet.
  std::map<NodeId, std::vector<State>> states_;
  std::map<NodeId, Shape> chosen_;
};

}  // namespace

std::map<NodeId, Shape> choose_layouts(const Graph& graph,
                                       std::span<const NodePlacement> placements,
                                       const Folds& folds) {
  return LayoutChooser(graph, placements, folds).run();
}

}  // namespace tenfold
