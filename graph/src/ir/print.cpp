#include "graph/src/ir/print.h"

#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

template <class Ids>
std::string values(const Ids& ids) {
  std::string text;
  for (const NodeId id : ids) text += fmt::format("{}%{}", text.empty() ? "" : ", ", id);
  return text;
}

}  // namespace

std::string_view name(const Node& node) {
  if (node.kind == Node::Kind::Input) return "input";
  if (node.kind == Node::Kind::Constant) return "constant";
  return name_of(node.op, node.attributes());
}

std::string to_string(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  std::string line = fmt::format("%{}: {} = {}", id, to_string(node.type), name(node));
  if (node.is_primitive()) {
    const std::string attributes = to_string(node.attributes());
    line +=
        fmt::format("({}){}{}", values(node.operands), attributes.empty() ? "" : " ", attributes);
  } else if (node.constant.defined() && !node.constant.is_traced() && node.size() == 1) {
    line += fmt::format(" {}", node.constant.item());
  }
  return line;
}

std::string to_string(const Graph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) text += to_string(graph, id) + "\n";
  for (const Constraint& constraint : graph.constraints) {
    const bool equal = constraint.relation == Constraint::Relation::Equal;
    text += fmt::format("require {} {} {} for {}\n", constraint.left,
                        equal ? "==" : "<=", constraint.right, constraint.op);
  }
  return text + fmt::format("return {}\n", values(graph.outputs));
}

}  // namespace tenfold
