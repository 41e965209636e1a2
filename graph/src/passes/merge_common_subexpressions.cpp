#include <optional>
#include <string>
#include <unordered_map>

#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

/// Larger constants are equal only if they are the same memory, which the graph keeps alive.
constexpr std::int64_t largest_compared_bytes = 1024;

/// Text that is equal for two nodes only if their values are.
std::string identity(const Node& node) {
  if (node.is_primitive()) {
    return fmt::format("{}{}{}", info(node.op).name, node.operands, to_string(node.attributes()));
  }
  const auto* const data = reinterpret_cast<const char*>(TensorImpl::of(node.constant).data);
  const std::int64_t bytes = byte_count(node.type);
  if (bytes > largest_compared_bytes) {
    return fmt::format("{} at {}", to_string(node.type), static_cast<const void*>(data));
  }
  return to_string(node.type) + std::string(data, data + bytes);
}

}  // namespace

Graph merge_common_subexpressions(const Graph& graph) {
  std::unordered_map<std::string, NodeId> seen;
  return rewrite(graph, [&](Graph& result, const Node& node) -> std::optional<NodeId> {
    const auto [entry, is_new] = seen.emplace(identity(node), result.size());
    return is_new ? std::nullopt : std::optional(entry->second);
  });
}

}  // namespace tenfold
