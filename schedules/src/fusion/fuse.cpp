#include "schedules/src/fusion/fuse.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "schedules/src/kernel/kernel.h"

namespace tenfold {
namespace {

/// Stacked reshapes and transposes can make an index grow exponentially.
constexpr int most_complex_index = 96;

/// A group's need for a node.
struct Use {
  int group;
  Position position;

  std::strong_ordering operator<=>(const Use& other) const = default;
};

/// For each use, the loops that run around it.
using Uses = std::map<Use, LoopSet>;

class Fuser {
 public:
  Fuser(const Graph& graph, const std::vector<NodePlacement>& placements,
        const std::vector<bool>& precompiled, bool for_chain)
      : graph_(graph),
        for_chain_(for_chain),
        placements_(placements),
        facts_(gather_facts(graph, precompiled, for_chain)),
        uses_(graph.nodes.size()),
        first_reader_(graph.nodes.size(), unread()) {}

  Fusion run() && {
    for (const NodeId output : graph_.outputs) read_from_memory(output, graph_.size());
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      const Uses uses = std::exchange(uses_[id], {});
      const Node& node = graph_[id];
      if (!node.is_primitive()) continue;
      // Earlier groups have later roots.
      if (const NodeId update = placements_[id].read_before;
          update >= 0 && !uses.empty() && group(uses.begin()->first).root() > update) {
        read_from_memory(id, update);
      }
      if (facts_[id].stored_at_once && !uses.empty()) read_from_memory(id, id + 1);
      const bool stored = first_reader_[id] != unread();
      if (!stored && uses.empty() && !node.can_fail()) continue;
      if ((!stored || placements_[id].base != id) && can_inline(id, uses)) {
        for (const auto& [use, scope] : uses) compute(id, use, scope);
      } else {
        store(id, uses);
      }
    }
    return std::move(fusion_);
  }

 private:
  NodeId unread() const { return graph_.size() + 1; }
  Group& group(const Use& use) { return fusion_.groups[use.group]; }

  /// Records that the step at `reader` in the graph's order needs `id` in memory.
  void read_from_memory(NodeId id, NodeId reader) {
    for (const NodeId needed : {id, placements_[id].base}) {
      first_reader_[needed] = std::min(first_reader_[needed], reader);
    }
  }

  bool has_room(NodeId id, const Use& use, std::size_t count) {
    const int piece = facts_[id].piece;
    return (piece < 0 || graph_[id].is(OpClass::View) ||
            piece == facts_[group(use).root()].piece) &&
           group(use).has_room(graph_[id], count);
  }

  bool unrolls(NodeId id, const Use& use) {
    const Node& node = graph_[id];
    if (!node.is(OpClass::Reduction)) return false;
    // With no loop around it, only a reduction's own terms can fill a vector.
    if (for_chain_ && loops_of(use.position) == 0 &&
        reduced_count(graph_, node) == longest_unrolled) {
      return false;
    }
    return group(use).would_unroll({id, use.position}, facts_[node.operands[0]]);
  }

  /// True if the kernel will compute the node once for each tile, in a stage of its own.
  bool is_hoisted(NodeId id, const Use& use, LoopSet scope) {
    const Node& node = graph_[id];
    if (node.is(OpClass::Reduction) && !unrolls(id, use)) {
      // A group without tiles can still run an innermost reduction just where it is read.
      return group(use).has_tiles() || loops_of(use.position) != scope ||
             facts_[node.operands[0]].follows_reduction;
    }
    return !node.is(OpClass::View) && cost(id) > cheap_cost && loops_of(use.position) != scope;
  }

  double cost(NodeId id) const {
    const Node& node = graph_[id];
    const auto count = node.is(OpClass::Reduction) ? estimate(reduced_count(graph_, node)) : 1;
    return static_cast<double>(count) * facts_[id].cost;
  }

  bool can_inline(NodeId id, const Uses& uses) {
    const Node& node = graph_[id];
    const NodeFacts& facts = facts_[id];
    // Strides say it all for a view of something that is in memory anyway.
    if (!facts.fusible || !facts_[placements_[id].base].fusible) return false;

    std::map<int, std::size_t> counts;
    for (const auto& [use, scope] : uses) ++counts[use.group];
    double evaluations = 0;
    for (const auto& [use, scope] : uses) {
      const LoopSet loops = loops_of(use.position);
      int complexity = 0;
      for (const LoopIndex& index : use.position) complexity += index.complexity();
      if (complexity > most_complex_index || !has_room(id, use, counts[use.group]) ||
          (is_hoisted(id, use, scope) && !group(use).can_hoist(node, facts, loops))) {
        return false;
      }
      evaluations += iterations(group(use).extents(), loops);
    }
    if (node.is(OpClass::View)) return uses.size() <= 64;

    // The slack lets the edges of a pad, and the tiniest values, be computed twice.
    const double slack = uses.size() == 1 && !node.is(OpClass::Reduction) ? 16 : 0;
    if (evaluations <= 1.125 * static_cast<double>(node.likely_size()) + slack) return true;
    const double copies = static_cast<double>(uses.size());
    return !node.is(OpClass::Reduction) && cost(id) <= cheap_cost &&
           std::max(cost(id), 1.0) * (copies - 1) <= 2 * cheap_cost &&
           (counts.size() == 1 || facts.source_bytes <= 2.25 * bytes_of(node));
  }

  /// Makes the node part of a group, which then needs its operands.
  void compute(NodeId id, const Use& use, LoopSet scope) {
    const Node& node = graph_[id];
    Group& home = group(use);
    if (is_hoisted(id, use, scope)) {
      scope = loops_of(use.position);
      if (scope != 0 || node.is(OpClass::Reduction)) home.hoist(scope);
    }
    const Instance& instance = home.add({id, use.position}, unrolls(id, use));
    for (const Access& operand : instance.operands) {
      uses_[operand.node][{use.group, operand.position}] |= scope | instance.reduced;
    }
    if (node.is(Op::Gather)) read_from_memory(node.operands[0], home.root());
  }

  void store(NodeId id, const Uses& uses) {
    const Node& node = graph_[id];
    const bool is_alias = placements_[id].base != id;
    // A generated kernel gains nothing over the precompiled one for a plain copy.
    const bool is_call = !is_alias && facts_[id].from_memory && !(for_chain_ && facts_[id].fusible);
    std::optional<Use> home = is_alias || is_call ? std::nullopt : storing_reader(id, uses);
    for (const auto& [use, scope] : uses) {
      if (!home || use.group != home->group) read_from_memory(id, group(use).root());
    }
    if (is_alias) return;
    if (is_call) {
      fusion_.calls.push_back(id);
      for (const NodeId operand : node.operands) read_from_memory(operand, id);
      return;
    }
    if (!home) home = sibling_or_new_group(id);
    group(*home).add_output({id, home->position});
    compute(id, *home, loops_of(home->position));
  }

  bool can_store(NodeId id, const Use& use) {
    return group(use).root() < first_reader_[id] && has_room(id, use, 1) &&
           group(use).can_store({id, use.position}, facts_[id]);
  }

  /// The group that reads the node first, if it can store it too.
  std::optional<Use> storing_reader(NodeId id, const Uses& uses) {
    if (uses.empty()) return std::nullopt;
    // Later groups have earlier roots.
    const Use& first = uses.rbegin()->first;
    const bool once = uses.size() == 1 || std::next(uses.rbegin())->first.group != first.group;
    return once && can_store(id, first) ? std::optional(first) : std::nullopt;
  }

  Use sibling_or_new_group(NodeId id) {
    const auto [latest, is_new] =
        latest_group_.try_emplace({facts_[id].family, to_string(graph_[id].type.shape)});
    if (!is_new) {
      Use sibling{latest->second, fusion_.groups[latest->second].root_position()};
      if (can_store(id, sibling)) return sibling;
    }
    latest->second = static_cast<int>(fusion_.groups.size());
    return {latest->second, fusion_.groups.emplace_back(graph_, id).root_position()};
  }

  const Graph& graph_;
  bool for_chain_;
  const std::vector<NodePlacement>& placements_;
  std::vector<NodeFacts> facts_;
  std::vector<Uses> uses_;
  /// The earliest place in the graph's order at which each node is read from memory.
  std::vector<NodeId> first_reader_;
  /// The newest group for each family and shape.
  std::map<std::pair<int, std::string>, int> latest_group_;
  Fusion fusion_;
};

}  // namespace

Fusion fuse(const Graph& graph, const std::vector<NodePlacement>& placements,
            const std::vector<bool>& precompiled, bool for_chain) {
  return Fuser(graph, placements, precompiled, for_chain).run();
}

}  // namespace tenfold
