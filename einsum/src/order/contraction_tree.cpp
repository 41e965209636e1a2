#include "einsum/src/order/contraction_tree.h"
#include "runtime/src/core/sizes.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "runtime/src/threads/interrupts.h"

namespace tenfold::contraction {
namespace {

Labels label_set(const Labels& axes) {
  Labels labels = distinct_labels(axes);
  std::sort(labels.begin(), labels.end());
  return labels;
}

}  // namespace

Hypergraph hypergraph_of(const Network& network) {
  Hypergraph graph;
  for (const Labels& axes : network.inputs) graph.terms.push_back(label_set(axes));
  graph.output = label_set(network.output);
  for (const Dim extent : network.extents) {
    // A size that may be 0 or 1 once must not decide the order for every other.
    graph.extents.push_back(
        static_cast<double>(std::max<std::int64_t>(estimate(extent), extent.is_static() ? 0 : 2)));
  }
  return graph;
}

ContractionTree::ContractionTree(const Hypergraph& graph)
    : extents_(graph.extents), holders_(graph.extents.size()) {
  for (const Label label : graph.output) ++holders_[label];
  for (const Labels& term : graph.terms) {
    for (const Label label : term) ++holders_[label];
  }
  nodes_.reserve(2 * graph.terms.size());
  for (const Labels& term : graph.terms) {
    Labels kept = term;
    const bool sums = std::erase_if(kept, [&](Label label) { return holders_[label] == 1; }) > 0;
    add_node(std::move(kept), sums ? size_of(term) : 0);
  }
}

Node ContractionTree::merge(Node left, Node right) {
  check_interrupt();
  const Labels& a = labels(left);
  const Labels& b = labels(right);
  Labels all;
  all.reserve(a.size() + b.size());
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(all));
  const double products = size_of(all);

  for (const Label label : a) --holders_[label];
  for (const Label label : b) --holders_[label];
  const bool sums = std::erase_if(all, [&](Label label) { return holders_[label] == 0; }) > 0;
  for (const Label label : all) ++holders_[label];

  merges_.push_back({left, right});
  return add_node(std::move(all), saturate(sums ? 2 * products : products));
}

Node ContractionTree::merge_all(std::span<const Node> roots, std::span<const Merge> order) {
  std::vector<Node> nodes(roots.begin(), roots.end());
  for (const Merge step : order) nodes.push_back(merge(nodes[step.left], nodes[step.right]));
  return nodes.back();
}

Hypergraph ContractionTree::subproblem(std::span<const Node> roots) const {
  struct Renumbered {
    Label label = 0;
    int holders = 0;
  };
  std::map<Label, Renumbered> renumbered;
  for (const Node root : roots) {
    for (const Label label : labels(root)) ++renumbered[label].holders;
  }
  Hypergraph graph;
  for (auto& [label, inside] : renumbered) {
    inside.label = static_cast<Label>(graph.extents.size());
    graph.extents.push_back(extents_[label]);
    if (inside.holders < holders_[label]) graph.output.push_back(inside.label);
  }
  for (const Node root : roots) {
    Labels& term = graph.terms.emplace_back();
    for (const Label label : labels(root)) term.push_back(renumbered[label].label);
  }
  return graph;
}

double ContractionTree::size_of(const Labels& labels) const {
  double size = 1;
  for (const Label label : labels) size = saturate(size * extents_[label]);
  return size;
}

Node ContractionTree::add_node(Labels labels, double flops) {
  const double size = size_of(labels);
  nodes_.push_back({std::move(labels), size, flops});
  total_flops_ = saturate(total_flops_ + flops);
  return node_count() - 1;
}

}  // namespace tenfold::contraction
