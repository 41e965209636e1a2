#include "graph/src/ir/print.h"

#include <cstddef>
#include <unordered_map>

#include "graph/src/calls/graph_call.h"
#include "runtime/src/core/fail.h"

namespace tenfold {
namespace {

template <class Ids>
std::string values(const Ids& ids) {
  std::string text;
  for (const NodeId id : ids) text += fmt::format("{}%{}", text.empty() ? "" : ", ", id);
  return text;
}

/// A call's identity, less the number that tells it from all others in the process.
std::string describe(const Call& call) {
  std::string text = call.identity();
  if (text.starts_with('#')) text.erase(0, text.find_first_not_of("#0123456789 "));
  return text;
}

std::string_view heading(const Call& call, std::size_t graph) {
  if (call.kind() == Call::Kind::Cond) return graph == 0 ? "if false" : "if true";
  return call.kind() == Call::Kind::While && graph == 0 ? "condition" : "body";
}

class Printer {
 public:
  void print(const Graph& graph, std::size_t indent) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      add_line(indent, to_string(graph, id));
      if (const GraphCall* const call = graph_call_of(graph[id])) print(*call, indent + 2);
    }
    for (const Constraint& constraint : graph.constraints) {
      const bool equal = constraint.relation == Constraint::Relation::Equal;
      add_line(indent, fmt::format("require {} {} {} for {}", constraint.left,
                                   equal ? "==" : "<=", constraint.right, constraint.op));
    }
    add_line(indent, "return " + values(graph.outputs));
  }

  const std::string& text() const { return text_; }

 private:
  void print(const GraphCall& call, std::size_t indent) {
    const auto [first, is_new] = first_lines_.try_emplace(&call, lines_);
    if (!is_new) {
      add_line(indent, fmt::format("as on line {}", first->second));
      return;
    }
    for (std::size_t i = 0; i < call.graphs().size(); ++i) {
      add_line(indent, fmt::format("{}:", heading(call, i)));
      print(call.graphs()[i], indent + 2);
    }
  }

  void add_line(std::size_t indent, const std::string& line) {
    text_.append(indent, ' ').append(line).push_back('\n');
    ++lines_;
  }

  std::string text_;
  std::size_t lines_ = 0;
  std::unordered_map<const GraphCall*, std::size_t> first_lines_;
};

}  // namespace

std::string_view name(const Node& node) {
  if (node.kind == Node::Kind::Input) return "input";
  if (node.kind == Node::Kind::Constant) return "constant";
  return name_of(node.op, node.attributes());
}

std::string to_string(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const bool is_call = node.is(Op::Call);
  std::string line =
      fmt::format("%{}{} = {}", id, is_call ? "" : ": " + to_string(node.type), name(node));
  if (node.is_primitive()) {
    const std::string attributes = is_call ? describe(*node.call()) : to_string(node.attributes());
    line +=
        fmt::format("({}){}{}", values(node.operands), attributes.empty() ? "" : " ", attributes);
  } else if (node.constant.defined() && !node.constant.is_traced() && node.size() == 1) {
    line += fmt::format(" {}", node.constant.item());
  }
  return line;
}

std::string to_string(const Graph& graph) {
  Printer printer;
  printer.print(graph, 0);
  return printer.text();
}

}  // namespace tenfold
