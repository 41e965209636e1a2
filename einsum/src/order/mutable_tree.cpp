#include "einsum/src/order/mutable_tree.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace tenfold::contraction {

MutableTree::MutableTree(const Hypergraph& graph, std::span<const Merge> order,
                         EinsumObjective objective)
    : operand_count_(static_cast<int>(graph.terms.size())),
      objective_(objective),
      extents_(graph.extents),
      is_marked_(extents_.size()) {
  for (double& extent : extents_) extent = std::max(extent, 1.0);
  ContractionTree tree(graph);
  for (const auto [left, right] : order) tree.merge(left, right);
  vertices_.resize(tree.node_count());
  for (Node node = 0; node < tree.node_count(); ++node) {
    vertices_[node].labels = tree.labels(node);
    if (!is_operand(node)) vertices_[node].parts = order[node - operand_count_];
    measure(node);
  }
}

void MutableTree::measure(Node node) {
  Vertex& vertex = vertices_[node];
  vertex.size = 1;
  for (const Label label : vertex.labels) vertex.size *= extents_[label];
  vertex.size = saturate(vertex.size);
  if (is_operand(node)) return;

  const Vertex& left = vertices_[vertex.parts.left];
  double products = vertex.size;
  bool sums = false;
  for (const Label label : vertex.labels) is_marked_[label] = true;
  // Both parts have each label that is summed.
  for (const Label label : left.labels) {
    if (is_marked_[label]) continue;
    products *= extents_[label];
    sums = true;
  }
  for (const Label label : vertex.labels) is_marked_[label] = false;
  vertex.flops = saturate(sums ? 2 * products : products);
  vertex.cost = cost_of(objective_,
                        {vertex.flops, left.size, vertices_[vertex.parts.right].size, vertex.size});
}

double MutableTree::cost() const {
  double total = 0;
  for (Node node = operand_count_; node <= root(); ++node) total += vertices_[node].cost;
  return total;
}

double MutableTree::flops() const {
  double total = 0;
  for (Node node = operand_count_; node <= root(); ++node) total += vertices_[node].flops;
  return saturate(total);
}

double MutableTree::peak_size() const {
  double peak = 0;
  for (Node node = operand_count_; node <= root(); ++node)
    peak = std::max(peak, vertices_[node].size);
  return peak;
}

Merit MutableTree::merit() const {
  if (objective_ == EinsumObjective::Memory) return {peak_size(), flops()};
  return {cost(), peak_size()};
}

std::vector<Merge> MutableTree::order() const {
  std::vector<Node> top_down = {root()};
  for (std::size_t i = 0; i < top_down.size(); ++i) {
    if (is_operand(top_down[i])) continue;
    const auto [left, right] = vertices_[top_down[i]].parts;
    top_down.insert(top_down.end(), {left, right});
  }

  // Sethi and Ullman's rule: the part that frees more of what it needs goes first.
  std::vector<double> need(vertices_.size());
  const auto held = [&](Node node) { return is_operand(node) ? 0 : vertices_[node].size; };
  const auto in_turn = [&](Node node) {
    const auto [left, right] = vertices_[node].parts;
    return need[left] - held(left) >= need[right] - held(right) ? std::pair(left, right)
                                                                : std::pair(right, left);
  };
  for (const Node node : std::views::reverse(top_down)) {
    if (is_operand(node)) continue;
    const auto [first, second] = in_turn(node);
    need[node] = saturate(
        std::max(need[first], held(first) + std::max(need[second], held(second) + held(node))));
  }

  std::vector<Node> backwards;
  for (std::vector<Node> pending = {root()}; !pending.empty();) {
    const Node node = pending.back();
    pending.pop_back();
    if (is_operand(node)) continue;
    backwards.push_back(node);
    const auto [first, second] = in_turn(node);
    pending.insert(pending.end(), {first, second});
  }
  std::vector<Node> numbers(vertices_.size());
  const auto number = [&](Node node) { return is_operand(node) ? node : numbers[node]; };
  std::vector<Merge> merges;
  for (const Node node : std::views::reverse(backwards)) {
    numbers[node] = operand_count_ + static_cast<Node>(merges.size());
    merges.push_back({number(vertices_[node].parts.left), number(vertices_[node].parts.right)});
  }
  return merges;
}

}  // namespace tenfold::contraction
