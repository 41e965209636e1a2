#include "autodiff/src/modes/sweep.h"

#include <iterator>
#include <map>
#include <utility>

#include "autodiff/src/modes/tangents.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {

std::unordered_map<TapeNode*, Tensor> sweep(std::span<const Edge> roots,
                                            std::span<const Tensor> cotangents,
                                            const SweepOptions& options) {
  struct Waiting {
    TapeNode* node;
    Few<Tensor> cotangents;
  };
  // Nodes from different threads may share an order. They stay as they arrived, so that sums do not
  // depend on addresses.
  std::multimap<std::uint64_t, Waiting> waiting;
  std::unordered_map<TapeNode*, Tensor> totals;
  // Only for an edge that is about to be sent something.
  const auto total_at = [&](const Edge& edge) -> Tensor& {
    TapeNode* const node = edge.node.get();
    if (node->edges().empty()) return totals[node];
    auto [place, end] = waiting.equal_range(node->order());
    while (place != end && place->second.node != node) ++place;
    if (place == end) {
      place = waiting.emplace_hint(end, node->order(),
                                   Waiting{node, Few<Tensor>(node->result_count())});
    }
    return place->second.cotangents[edge.result];
  };
  const auto send = [&](const Edge& edge, Tensor cotangent) {
    if (edge.node == nullptr || !cotangent.defined()) return;
    accumulate(total_at(edge), std::move(cotangent));
  };

  for (std::size_t i = 0; i < roots.size(); ++i) send(roots[i], cotangents[i]);
  for (InterruptPoll poll; !waiting.empty(); poll()) {
    auto [node, of_results] = std::move(waiting.extract(std::prev(waiting.end())).mapped());
    Few<Tensor> of_operands(node->edges().size());
    if (node->adds_in_place()) of_operands[0] = std::exchange(total_at(node->edges()[0]), {});
    node->pull({of_results.data(), of_results.size()}, {of_operands.data(), of_operands.size()},
               options);
    of_results.clear();
    for (std::size_t i = 0; i < of_operands.size(); ++i) {
      send(node->edges()[i], std::move(of_operands[i]));
    }
  }
  return totals;
}

}  // namespace tenfold
