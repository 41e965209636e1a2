#include "schedules/src/fusion/running_totals.h"

#include <algorithm>
#include <utility>

namespace tenfold {
namespace {

// Each stored total costs a step, a write and a read, which this many terms and bytes pay for.
constexpr int least_terms = 4;
constexpr double least_bytes = 256 * 1024;
/// This keeps the work linear. Terms so small that more would be needed are not worth freeing.
constexpr std::size_t most_terms = 64;

/// The values in memory that a node is computed from, each after its last reader, in order.
using Terms = std::vector<std::pair<NodeId, NodeId>>;

void tidy(Terms& terms) {
  std::ranges::sort(terms);
  terms.erase(std::ranges::unique(terms).begin(), terms.end());
  terms.resize(std::min(terms.size(), most_terms));
}

/// Whether storing `node` would free enough of its terms before `reader` runs.
bool frees_enough(const Graph& graph, const Node& node, const Terms& terms, NodeId reader) {
  int count = 0;
  double bytes = 0;
  for (const auto& [last_reader, term] : terms) {
    if (last_reader >= reader) break;
    ++count;
    bytes += bytes_of(graph[term]);
  }
  return count >= least_terms && bytes >= std::max(least_bytes, least_terms * bytes_of(node));
}

}  // namespace

void mark_running_totals(const Graph& graph, const std::vector<int>& readers,
                         std::vector<NodeFacts>& facts) {
  std::vector<NodeId> first_reader(graph.nodes.size(), graph.size());
  std::vector<NodeId> last_reader(graph.nodes.size());
  std::vector<int> steps_before(graph.nodes.size() + 1);
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) {
      first_reader[operand] = std::min(first_reader[operand], id);
      last_reader[operand] = id;
    }
    const bool is_precompiled = graph[id].is_primitive() && !facts[id].fusible;
    steps_before[id + 1] = steps_before[id] + (is_precompiled ? 1 : 0);
  }
  for (const NodeId output : graph.outputs) last_reader[output] = graph.size();

  std::vector<Terms> terms(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (!facts[id].fusible) continue;
    for (const NodeId operand : node.operands) {
      const NodeFacts& source = facts[operand];
      if (source.fusible && !source.stored_at_once &&
          (readers[operand] == 1 || graph[operand].is(OpClass::View))) {
        terms[id].insert(terms[id].end(), terms[operand].begin(), terms[operand].end());
      } else if (graph[operand].is_primitive()) {
        terms[id].emplace_back(last_reader[operand], operand);
      }
    }
    tidy(terms[id]);
    const NodeId reader = first_reader[id];
    const bool waits = reader < graph.size() && steps_before[reader] > steps_before[id];
    facts[id].stored_at_once =
        waits && !node.is(OpClass::View) && frees_enough(graph, node, terms[id], reader);
  }
}

}  // namespace tenfold
