#include "schedules/src/fusion/group.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedules/src/fusion/pieces.h"
#include "schedules/src/kernel/kernel.h"

namespace tenfold {
namespace {

/// Values of this size stay in the first-level cache, so the order of loops hardly matters.
constexpr std::int64_t small_size = 2048;

}  // namespace

Group::Group(const Graph& graph, NodeId root) : graph_(&graph), root_{root} {
  for (const Dim extent : graph[root].type.shape) root_.position.push_back(new_loop(extent));
  shared_ = loops_of(root_.position);
}

bool Group::has_room(const Node& node, std::size_t count) const {
  const std::size_t axes = node.is(OpClass::Reduction) ? node.get<AxesAttributes>().axes.size() : 0;
  return extents_.size() + axes * count <= max_loops &&
         weight_ + weight_of(*graph_, node) * count <= heaviest_group;
}

bool Group::would_unroll(const Access& element, const NodeFacts& operand) const {
  const Dim count = reduced_count(*graph_, (*graph_)[element.node]);
  if (!count.is_static() || count.value() > longest_unrolled) return false;
  // Running over a loop that the kernel has already lets it share an expensive operand.
  return count == 1 || operand.cost <= cheap_cost / 2 ||
         std::ranges::max(reusable_loops(element)) < 0;
}

bool Group::is_small(const Node& node) const {
  const std::int64_t read =
      node.is(OpClass::Reduction) ? (*graph_)[node.operands[0]].likely_size() : 0;
  return std::max({largest_, node.likely_size(), read}) <= small_size;
}

bool Group::can_hoist(const Node& node, const NodeFacts& facts, LoopSet loops) const {
  if (is_small(node)) return true;
  if (loops == 0) return !node.is(OpClass::Reduction) || !relies_on_tiles_;
  // Tiles across the outermost loop read memory in stripes. That pays if a reduction is saved a
  // second pass, but not for a value that is merely broadcast down the rows.
  const LoopSet outermost = shared_ & (~shared_ + 1);
  return (loops & (facts.follows_reduction ? shared_ : outermost)) != 0;
}

bool Group::can_store(const Access& element, const NodeFacts& facts) const {
  const Node& node = (*graph_)[element.node];
  const LoopIndex offset = offset_of(element.position, DimLayout::dense(node.type.shape));
  const std::vector<LoopIndex::Term>& terms = offset.terms();
  Dim covered = 1;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const auto next = std::ranges::find(terms, covered, &LoopIndex::Term::coefficient);
    if (next == terms.end() || next->atom.operand) return false;
    covered = covered * (next->atom.high + 1);
  }
  if (offset.constant() != 0 || covered != node.count()) return false;
  if (terms.empty() && shared_ != 0 && !node.is(OpClass::Reduction)) return is_small(node);
  return can_hoist(node, facts, offset.loops());
}

void Group::hoist(LoopSet loops) {
  shared_ &= loops;
  relies_on_tiles_ = relies_on_tiles_ || shared_ != 0;
}

LoopList Group::reusable_loops(const Access& element) const {
  const Node& node = (*graph_)[element.node];
  LoopSet taken = loops_of(element.position);
  LoopList found;
  for (const int axis : node.get<AxesAttributes>().axes) {
    const Dim extent = (*graph_)[node.operands[0]].type.shape[axis];
    int loop = 0;
    while (loop < std::ssize(extents_) && (has(taken, loop) || extents_[loop] != extent)) ++loop;
    found.push_back(loop < std::ssize(extents_) ? loop : -1);
    if (found.back() >= 0) taken |= only(loop);
  }
  return found;
}

LoopIndex Group::new_loop(Dim extent) {
  if (extent == 1) return 0;
  extents_.push_back(extent);
  return LoopIndex::loop(static_cast<int>(extents_.size()) - 1, extent);
}

const Instance& Group::add(Access element, bool unrolled) {
  const Node& node = (*graph_)[element.node];
  weight_ += weight_of(*graph_, node);
  largest_ = std::max(largest_, node.likely_size());
  Instance instance{std::move(element)};
  if (!node.is(OpClass::Reduction)) {
    instance.operands = operand_accesses(*graph_, instance.element);
    return instances_.emplace_back(std::move(instance));
  }

  const Node& operand = (*graph_)[node.operands[0]];
  largest_ = std::max(largest_, operand.likely_size());
  const AxisList& axes = node.get<AxesAttributes>().axes;
  const auto extent = [&](std::size_t i) { return operand.type.shape[axes[i]]; };
  Position along(axes.size());
  if (unrolled) {
    for (std::int64_t flat = 0; flat < reduced_count(*graph_, node).value(); ++flat) {
      Dim rest = flat;
      for (std::size_t i = axes.size(); i-- > 0; rest = rest / extent(i))
        along[i] = rest % extent(i);
      instance.operands.push_back(reduced_access(*graph_, instance.element, along));
    }
  } else {
    const LoopList reused = reusable_loops(instance.element);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      along[i] = reused[i] < 0 ? new_loop(extent(i)) : LoopIndex::loop(reused[i], extent(i));
    }
    instance.reduced = loops_of(along);
    instance.operands.push_back(reduced_access(*graph_, instance.element, along));
  }
  return instances_.emplace_back(std::move(instance));
}

void Group::add_output(Access element) {
  shared_ &= loops_of(element.position);
  outputs_.push_back(std::move(element));
}

}  // namespace tenfold
