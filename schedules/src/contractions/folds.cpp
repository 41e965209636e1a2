#include "schedules/src/contractions/folds.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

#include "runtime/src/core/axes.h"
#include "runtime/src/cpu/contraction/tiled/tiled_plan.h"
#include "runtime/src/cpu/contraction/tiny_product.h"

namespace tenfold {
namespace {

/// Smaller contractions are not planned, and have only a plain loop.
constexpr std::int64_t least_elements = cpu_kernels::TinyProduct::most_terms + 1;

class FoldFinder {
 public:
  FoldFinder(const Graph& graph, std::span<const NodePlacement> placements)
      : graph_(graph), placements_(placements), readers_(count_readers(graph)) {}

  Folds run() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (std::optional<Fold> fold = ending_at(id)) possible_.emplace(id, std::move(*fold));
    }
    Folds chosen;
    std::vector<bool> feeds_kernel(graph_.nodes.size());
    std::vector<bool> is_folded(graph_.nodes.size());
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      const auto found = possible_.find(id);
      if (found != possible_.end() && !feeds_kernel[id] && !is_folded[id]) {
        for (const NodeId node : found->second.nodes) is_folded[node] = true;
        chosen.insert(*found);
      }
      const Node& node = graph_[id];
      const bool fuses = node.is(OpClass::Elementwise) || node.is(OpClass::Reduction) ||
                         (node.is(OpClass::View) && feeds_kernel[id]);
      if (!fuses || is_folded[id]) continue;
      for (const NodeId operand : node.operands) feeds_kernel[operand] = true;
    }
    return chosen;
  }

 private:
  /// If the node multiplies by a finite real constant other than 0: the other factor, and that.
  std::optional<std::pair<NodeId, double>> as_scaling(NodeId id) const {
    const Node& node = graph_[id];
    if (!node.is(Op::Multiply) || kind(node.type.dtype) != DTypeKind::Float) return std::nullopt;
    for (const int side : {0, 1}) {
      const Node& factor = graph_[node.operands[side]];
      if (factor.kind != Node::Kind::Constant || factor.type.rank() != 0) continue;
      const double value = factor.constant.item().inexact().real();
      if (std::isnormal(value)) return std::pair(node.operands[1 - side], value);
    }
    return std::nullopt;
  }

  /// Goes back from `id` through a permutation and a scaling, if there are any, to a contraction.
  std::optional<Fold> product_at(NodeId id) const {
    Fold fold{.axes = axis_range(0, graph_[id].type.rank())};
    if (graph_[id].is(Op::Permute) && readers_[graph_[id].operands[0]] == 1) {
      fold.axes = graph_[id].get<AxesAttributes>().axes;
      fold.nodes.push_back(std::exchange(id, graph_[id].operands[0]));
    }
    if (const auto scaling = as_scaling(id); scaling && readers_[scaling->first] == 1) {
      fold.alpha = scaling->second;
      fold.nodes.push_back(std::exchange(id, scaling->first));
    }
    const Node& dot = graph_[id];
    if (!dot.is(Op::DotGeneral) || !is_static(dot.type.shape) || dot.size() < least_elements)
      return std::nullopt;
    const Node& lhs = graph_[dot.operands[0]];
    if (!is_static(lhs.type.shape) || lhs.size() == 0) return std::nullopt;
    // Scaled or added to in parts, a longer sum would round and overflow differently.
    const AxisList& summed = dot.get<DotAttributes>().dimensions.lhs_contracting;
    if (element_count(extents_of(lhs.type.shape, summed)).value() > cpu_kernels::longest_whole_sum)
      return std::nullopt;
    fold.nodes.push_back(fold.dot = id);
    std::ranges::reverse(fold.nodes);
    return fold;
  }

  bool is_contiguous_anyway(NodeId id) const {
    const auto& [base, layout, read_before] = placements_[id];
    const Node& source = graph_[base];
    const bool is_stored = !source.is_primitive() || source.is(Op::DotGeneral) ||
                           source.is(Op::Result) || possible_.contains(base);
    // A contraction writes in the order of the one permutation that reads it.
    const bool is_written_so = source.is(Op::DotGeneral) && readers_[base] == 1 &&
                               graph_[id].is(Op::Permute) && graph_[id].operands[0] == base;
    return is_written_so || (is_stored && is_contiguous(graph_[id].type.shape, layout));
  }

  std::optional<Fold> ending_at(NodeId id) const {
    const Node& node = graph_[id];
    if (node.is(Op::Multiply)) return product_at(id);
    if (!node.is(Op::Add) && !node.is(Op::Subtract)) return std::nullopt;
    if (node.operands[0] == node.operands[1]) return std::nullopt;
    for (const int side : {1, 0}) {
      const NodeId product = node.operands[side];
      std::optional<Fold> fold = readers_[product] == 1 ? product_at(product) : std::nullopt;
      if (!fold || graph_[product].type.shape != node.type.shape) continue;
      fold->addend = node.operands[1 - side];
      if (const auto scaling = as_scaling(fold->addend); scaling && readers_[fold->addend] == 1) {
        fold->nodes.push_back(fold->addend);
        std::tie(fold->addend, fold->beta) = *scaling;
      }
      if (node.is(Op::Subtract)) (side == 1 ? fold->alpha : fold->beta) *= -1;
      // Other numbers multiply by -1 differently from how they are negated.
      const bool can_scale = node.is(Op::Add) || kind(node.type.dtype) == DTypeKind::Float;
      if (!can_scale || graph_[fold->addend].type.shape != node.type.shape ||
          !is_contiguous_anyway(fold->addend)) {
        continue;
      }
      fold->nodes.push_back(id);
      return fold;
    }
    return std::nullopt;
  }

  const Graph& graph_;
  std::span<const NodePlacement> placements_;
  std::vector<int> readers_;
  Folds possible_;
};

}  // namespace

Folds find_folds(const Graph& graph, std::span<const NodePlacement> placements) {
  return FoldFinder(graph, placements).run();
}

Shape strides_in_order(const Shape& shape, const AxisList& axes) {
  Shape strides = shape;
  Dim stride = 1;
  for (const int axis : std::views::reverse(axes)) {
    strides[axis] = stride;
    stride = stride * shape[axis];
  }
  return strides;
}

}  // namespace tenfold
