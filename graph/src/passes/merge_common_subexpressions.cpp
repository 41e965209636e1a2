#include <optional>
#include <string>
#include <unordered_map>

#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"

namespace tenfold {

Graph merge_common_subexpressions(const Graph& graph) {
  std::unordered_map<std::string, NodeId> seen;
  return rewrite(graph, [&](Graph& result, const Node& node) -> std::optional<NodeId> {
    if (node.is(Op::Barrier)) return std::nullopt;
    const auto [entry, is_new] = seen.emplace(identity(node), result.size());
    return is_new ? std::nullopt : std::optional(entry->second);
  });
}

}  // namespace tenfold
