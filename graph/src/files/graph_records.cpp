#include "graph/src/files/graph_records.h"

#include <algorithm>
#include <utility>

#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/calls/function_calls.h"
#include "graph/src/files/saved_rule.h"
#include "graph/src/ir/check.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/files/extension_records.h"
#include "runtime/src/files/op_records.h"
#include "runtime/src/files/value_records.h"
#include "runtime/src/primitives/nesting.h"

namespace tenfold {

// These are static, as a look-up by argument does not see into an unnamed namespace.

static void transcribe(Archive& archive, SavedRule& rule) {
  archive.choice("kind of rule", rule.kind,
                 {{"lost", SavedRule::Kind::Lost},
                  {"jvp", SavedRule::Kind::Jvp},
                  {"vjp", SavedRule::Kind::Vjp}});
  int& reached = archive.state<RuleDepth>().reached;
  ++reached;
  archive.field(1, rule.name);
  archive.field(2, rule.linear);
  archive.field(3, rule.present);
  archive.field(4, rule.forward);
  archive.field(5, rule.reason);
  archive.end();
  --reached;
}

namespace {

struct GraphDepth {
  int reached = 0;
};

// Each of these has the fields of one kind of call. It is given the call to write, or null, and
// gives the one that it has read.

std::vector<Graph> graphs_field(Archive& archive, const GraphCall* call, std::size_t count) {
  std::vector<Graph> graphs = call != nullptr ? call->graphs() : std::vector<Graph>();
  archive.field(1, graphs);
  if (graphs.size() != count) fail<FileError>("it is malformed: a call lacks its graphs");
  return graphs;
}

CallRef checkpoint_fields(Archive& archive, const CheckpointCall* call) {
  std::vector<Graph> graphs = graphs_field(archive, call, 1);
  bool is_recomputation = call != nullptr && call->is_recomputation();
  archive.field(2, is_recomputation);
  if (call != nullptr) return nullptr;
  return std::make_shared<CheckpointCall>(std::move(graphs[0]), is_recomputation);
}

CallRef cond_fields(Archive& archive, const CondCall* call) {
  std::vector<Graph> graphs = graphs_field(archive, call, 2);
  std::vector<int> invariant;
  if (call != nullptr) {
    invariant.assign(call->invariant_inputs().begin(), call->invariant_inputs().end());
  }
  archive.field(2, invariant, {});
  if (call != nullptr) return nullptr;
  return std::make_shared<CondCall>(std::move(graphs),
                                    std::vector<bool>(invariant.begin(), invariant.end()));
}

CallRef while_fields(Archive& archive, const WhileCall* call) {
  std::vector<Graph> graphs = graphs_field(archive, call, 2);
  return call != nullptr ? nullptr : std::make_shared<WhileCall>(std::move(graphs));
}

CallRef scan_fields(Archive& archive, const ScanCall* call) {
  std::vector<Graph> graphs = graphs_field(archive, call, 1);
  ScanForm form = call != nullptr ? call->form() : ScanForm();
  archive.field(2, form.invariants);
  archive.field(3, form.carries);
  archive.field(4, form.length);
  archive.field(5, form.reverse);
  archive.field(6, form.recompute);
  archive.field(7, form.checkpoints);
  if (form.invariants < 0 || form.carries < 0 ||
      form.carries > graphs[0].input_count - form.invariants) {
    fail<FileError>("it is malformed: a scan has more carries than inputs");
  }
  return call != nullptr ? nullptr : std::make_shared<ScanCall>(std::move(graphs[0]), form);
}

SavedRule rule_to_save(const CustomCall& call, const RuleDepth& depth) {
  if (depth.reached < depth.limit) return trace_rule(call);
  return {.name = call.rule()->name,
          .reason = fmt::format("this derivative needs more than rule_depth = {}", depth.limit)};
}

CallRef custom_fields(Archive& archive, const CustomCall* call) {
  std::vector<Graph> graphs = graphs_field(archive, call, 1);
  int captures = call != nullptr ? call->captures() : 0;
  SavedRule rule = call != nullptr ? rule_to_save(*call, archive.state<RuleDepth>()) : SavedRule();
  archive.field(2, captures);
  archive.field(3, rule);
  if (call != nullptr) return nullptr;
  return std::make_shared<CustomCall>(std::move(graphs[0]), captures, rule_of(std::move(rule)));
}

CallRef extension_fields(Archive& archive, const CallRef& call) {
  auto kernel = std::static_pointer_cast<const BufferCall>(call);
  archive.field(1, kernel);
  return kernel;
}

CallRef call_fields(Archive& archive, Call::Kind kind, const CallRef& call) {
  const Call* const given = call.get();
  switch (kind) {
    case Call::Kind::Checkpoint:
      return checkpoint_fields(archive, static_cast<const CheckpointCall*>(given));
    case Call::Kind::Cond: return cond_fields(archive, static_cast<const CondCall*>(given));
    case Call::Kind::While: return while_fields(archive, static_cast<const WhileCall*>(given));
    case Call::Kind::Scan: return scan_fields(archive, static_cast<const ScanCall*>(given));
    case Call::Kind::Custom: return custom_fields(archive, static_cast<const CustomCall*>(given));
    case Call::Kind::Extension: return extension_fields(archive, call);
    case Call::Kind::Jit: break;
  }
  fail<InternalError>("internal error, please report it: a traced graph holds a call of jit");
}

}  // namespace

static void transcribe(Archive& archive, CallRef& call) {
  // Fewer levels of rules are kept within a rule, so a call that is met there is stored again.
  const auto level = static_cast<std::uint64_t>(archive.state<RuleDepth>().reached);
  archive.shared(call, reinterpret_cast<std::uintptr_t>(call.get()) + (level << 57), [&] {
    Call::Kind kind = call ? call->kind() : Call::Kind::Jit;
    archive.choice("kind of call", kind,
                   {{"checkpoint", Call::Kind::Checkpoint},
                    {"cond", Call::Kind::Cond},
                    {"while_loop", Call::Kind::While},
                    {"scan", Call::Kind::Scan},
                    {"custom", Call::Kind::Custom},
                    {"extension", Call::Kind::Extension}});
    CallRef read = call_fields(archive, kind, call);
    archive.end();
    if (archive.is_reading()) call = std::move(read);
  });
}

static void transcribe(Archive& archive, Node& node) {
  archive.choice("kind of node", node.kind,
                 {{"input", Node::Kind::Input},
                  {"constant", Node::Kind::Constant},
                  {"primitive", Node::Kind::Primitive}});
  archive.field(1, node.type);
  if (node.kind == Node::Kind::Constant) {
    archive.field(2, node.constant);
    if (archive.is_reading()) node.constant = node.constant.to(node.type.device);
  } else if (node.is_primitive()) {
    Attributes attributes = node.attributes();
    SavedOp op{node.op, attributes};
    archive.field(3, op);
    archive.field(4, node.operands);
    if (node.op == Op::Call) archive.field(5, std::get<CallAttributes>(attributes).call);
    if (archive.is_reading()) node = Node::primitive(node.op, attributes, node.operands, node.type);
  }
  archive.end();
}

void transcribe(Archive& archive, Graph& graph) {
  std::vector<std::pair<std::string, Dim>> hints(graph.hints.begin(), graph.hints.end());
  int& depth = archive.state<GraphDepth>().reached;
  if (depth++ > deepest_nesting + deepest_rule && archive.is_reading()) {
    fail<FileError>("it is malformed: its calls nest too deeply");
  }
  archive.field(1, graph.nodes);
  --depth;
  archive.field(2, graph.outputs);
  archive.field(3, graph.constraints, {});
  archive.field(4, hints, {});
  archive.end();
  if (!archive.is_reading()) return;
  graph.hints = {hints.begin(), hints.end()};
  graph.input_count =
      static_cast<int>(std::ranges::count(graph.nodes, Node::Kind::Input, &Node::kind));
  // The call that is made of it next takes it to be sound.
  check_own_nodes(graph);
}

}  // namespace tenfold
