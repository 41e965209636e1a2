#include "graph/src/tracing/trace.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "graph/src/calls/custom_call.h"
#include "graph/src/calls/function_calls.h"
#include "graph/src/sizes/graph_sizes.h"
#include "graph/src/sizes/size_names.h"
#include "graph/src/sizes/size_reads.h"
#include "graph/src/sizes/with_sizes.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/ops/read_size.h"
#include "runtime/src/primitives/substitution.h"

namespace tenfold {
namespace {

class Tracer : public Interpreter {
 public:
  explicit Tracer(Defer defer) : defer_(defer) {
    // What is traced inside code that may never run may never run either.
    for (const Interpreter* level = outer(); level != nullptr; level = level->outer()) {
      if (const auto* const tracer = dynamic_cast<const Tracer*>(level)) {
        if (defer_ == Defer::Nothing && tracer->defer_ != Defer::Nothing) defer_ = Defer::Failures;
        break;
      }
    }
  }

  Tensor add_input(const TraceInput& input) {
    ++graph_.input_count;
    for (const Dim extent : input.type.shape) names_.avoid(extent);
    return with_weakness(stand_in(graph_.add(Node::input(input.type))), input.weak);
  }

  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
               TensorType result) override {
    if (op == Op::ReadSize) return read(operands[0], std::get<SizeAttributes>(attributes).size);
    // What would put a tensor on a GPU is recorded, so a function that names one is traced with
    // none.
    const bool is_recorded = operands.empty() || (op == Op::Transfer && !result.device.is_cpu());
    const bool concrete =
        !is_recorded && is_static(result.shape) && are_concrete(operands) && is_static(attributes);
    // This is how a function freezes the value of a tensor that is on the tape.
    const bool detaches = op == Op::StopGradient && !operands[0].is_traced();
    if (detaches || (concrete && !is_deferred(can_fail(op, attributes), result.dtype))) {
      return evaluate(op, attributes, operands, std::move(result));
    }
    NodeIds ids = nodes_of(operands, name_of(op, attributes));
    return stand_in(graph_.add(Node::primitive(op, attributes, std::move(ids), std::move(result))));
  }

  Tensors apply_call(const CallRef& call, std::span<const Tensor> operands) override {
    if (call->kind() == Call::Kind::Jit) {
      return replay_with_sizes(static_cast<const JitCall&>(*call).body(), operands);
    }
    if (call->kind() == Call::Kind::Custom) {
      const auto& custom = static_cast<const CustomCall&>(*call);
      if (!custom.is_traced()) {
        const auto [traced, all] = trace_custom(custom, operands, defer_);
        return apply_call(traced, all);
      }
    }
    if (const CallRef sized = with_sizes_read(call, operands); sized != call) {
      return apply_call(sized, operands);
    }
    if (call->kind() == Call::Kind::Extension && defer_ == Defer::Nothing && !operands.empty() &&
        are_concrete(operands)) {
      const InterpreterScope eager(nullptr);
      return call->evaluate(operands);
    }
    if (call->kind() != Call::Kind::Extension) {
      for (const Graph& inner : static_cast<const GraphCall&>(*call).graphs()) {
        for (const Constraint& constraint : inner.constraints) assume(constraint);
      }
    }
    Tensors results;
    for (const NodeId id : graph_.add_call(call, nodes_of(operands, call->name()))) {
      results.push_back(stand_in(id));
    }
    return results;
  }

  bool is_staging() const override { return true; }

  void assume(Constraint constraint) override {
    std::int64_t left = constraint.left.bits();
    std::int64_t right = constraint.right.bits();
    if (constraint.relation == Constraint::Relation::Equal && left > right) std::swap(left, right);
    if (assumed_.emplace(constraint.relation, left, right).second) {
      graph_.constraints.push_back(std::move(constraint));
    }
  }

  std::optional<Dim> size_behind(const Tensor& x) const {
    const Node& node = graph_[TensorImpl::of(x).traced.value];
    return node.is(Op::Size) ? std::optional(node.get<SizeAttributes>().size) : std::nullopt;
  }

  Graph finish(const std::vector<Tensor>& results) {
    for (const Tensor& result : results) graph_.outputs.push_back(node_of(result, "return"));
    graph_.hints = current_hints();
    return std::move(graph_);
  }

 private:
  struct Capture {
    /// Held so that no other tensor takes its address.
    Tensor original;
    NodeId node;
  };

  /// A count is read by the trace that computes it, so that a loop's body can use one from outside,
  /// and only once for each limit, so that what is cut to it has one extent.
  Tensor read(const Tensor& count, Dim limit) {
    if (!owns(count)) {
      check_not_escaped("dynamic_truncate", count);
      const InterpreterScope outside(outer());
      // A trace that has ended gives nothing.
      Tensor read_outside = bind(Op::ReadSize, SizeAttributes{limit}, {count});
      if (read_outside.defined()) return read_outside;
    } else if (const std::optional<Dim> known = size_behind(count)) {
      const Dim size = limit == no_limit ? *known : minimum(maximum(*known, 0), limit);
      return stand_in(graph_.add(Op::Full, FullAttributes{{bool_, {size, 0}}, false}, {}));
    }
    NodeId value = node_of(count, "dynamic_truncate");
    const auto [entry, is_new] = reads_.try_emplace({value, limit.bits()});
    if (!is_new) return stand_in(entry->second);
    if (limit != no_limit) {
      value = graph_.add(Op::Convert, ConvertAttributes{int64}, {value});
      value = graph_.add(Op::Maximum, {}, {value, graph_.add(Op::Size, SizeAttributes{0}, {})});
      value = graph_.add(Op::Minimum, {}, {value, graph_.add(Op::Size, SizeAttributes{limit}, {})});
    }
    entry->second = graph_.add(Op::ReadSize, SizeAttributes{names_.fresh()}, {value});
    return stand_in(entry->second);
  }

  static bool are_concrete(const Refs<Tensor>& operands) {
    for (const Tensor& x : operands) {
      if (is_captured(x)) return false;
    }
    return true;
  }

  bool is_deferred(bool fallible, DType dtype) const {
    return (defer_ != Defer::Nothing && fallible) ||
           (defer_ == Defer::Arithmetic && is_inexact(dtype));
  }

  Tensor stand_in(NodeId id) const { return make_traced(graph_[id].type, {number(), id}); }

  NodeIds nodes_of(const Refs<Tensor>& operands, std::string_view op) {
    NodeIds ids;
    for (const Tensor& operand : operands) ids.push_back(node_of(operand, op));
    return ids;
  }

  NodeId node_of(const Tensor& x, std::string_view op) {
    const TensorImpl& impl = TensorImpl::of(x);
    if (owns(x)) return impl.traced.value;
    if (const auto found = captures_.find(&impl); found != captures_.end()) {
      return found->second.node;
    }
    check_not_escaped(op, x);
    const NodeId node = is_captured(x) ? graph_.add(Node::of_constant(x)) : freeze(x);
    captures_.emplace(&impl, Capture{x, node});
    return node;
  }

  /// Adds a contiguous constant, and views that give it the shape of `x`. A broadcast or a
  /// transpose of a tensor thus stays a view instead of being copied out.
  NodeId freeze(const Tensor& x) {
    const TensorImpl& impl = TensorImpl::of(x);
    const bool borrowed = impl.storage.is_borrowed();
    if (x.is_contiguous()) {
      return graph_.add(Node::of_constant(borrowed ? copy_of(x) : with_weakness(x, false)));
    }
    AxisList varying;
    for (int axis = 0; axis < x.ndim(); ++axis) {
      if (x.size(axis) > 1 && impl.strides[axis] != 0) varying.push_back(axis);
    }
    AxisList order = varying;
    std::ranges::stable_sort(order, std::greater(), [&](int axis) { return impl.strides[axis]; });
    Shape shape;
    Layout layout;
    for (const int axis : order) {
      shape.push_back(x.shape()[axis]);
      layout.strides.push_back(impl.strides[axis]);
    }
    Tensor dense = make_view(x, std::move(shape), std::move(layout));
    if (borrowed || !dense.is_contiguous()) dense = copy_of(dense);

    AxisList permutation;
    for (const int axis : varying) {
      permutation.push_back(static_cast<int>(std::ranges::find(order, axis) - order.begin()));
    }
    const NodeId constant = graph_.add(Node::of_constant(std::move(dense)));
    const NodeId ordered = graph_.add(Op::Permute, AxesAttributes{permutation}, {constant});
    return graph_.add(Op::Broadcast, BroadcastAttributes{x.shape(), varying}, {ordered});
  }

  Defer defer_;
  Graph graph_;
  std::unordered_map<const TensorImpl*, Capture> captures_;
  std::set<std::tuple<Constraint::Relation, std::int64_t, std::int64_t>> assumed_;
  SizeNames names_;
  std::map<std::pair<NodeId, std::int64_t>, NodeId> reads_;
};

}  // namespace

std::vector<TraceInput> inputs_like(std::span<const Tensor> arguments) {
  std::vector<TraceInput> inputs;
  inputs.reserve(arguments.size());
  for (const Tensor& x : arguments) inputs.push_back({type_of(x), x.is_weak()});
  return inputs;
}

std::vector<TraceInput> inputs_like(std::span<const TensorType> types) {
  std::vector<TraceInput> inputs;
  inputs.reserve(types.size());
  for (const TensorType& type : types) inputs.push_back({type});
  return inputs;
}

Graph trace(std::span<const TraceInput> inputs, const TraceFunction& function, Defer defer) {
  Tracer tracer(defer);
  std::vector<Tensor> arguments;
  arguments.reserve(inputs.size());
  for (const TraceInput& input : inputs) arguments.push_back(tracer.add_input(input));
  const InterpreterScope scope(&tracer);
  return tracer.finish(function(arguments));
}

std::optional<Dim> size_behind(const Tensor& x) {
  for (const Interpreter* level = active_interpreter(); level != nullptr; level = level->outer()) {
    if (!level->owns(x)) continue;
    const auto* const tracer = dynamic_cast<const Tracer*>(level);
    return tracer == nullptr ? std::nullopt : tracer->size_behind(x);
  }
  return std::nullopt;
}

Closure lift_captures(Graph graph) {
  if (!captures_traced_values(graph)) return {std::move(graph), {}};
  Closure closure;
  inherit_sizes(closure.graph, graph);
  std::vector<NodeId> renamed(graph.nodes.size(), -1);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!graph[id].is_capture()) continue;
    closure.captures.push_back(graph[id].constant);
    renamed[id] = closure.graph.add(Node::input(graph[id].type));
  }
  closure.graph.input_count = closure.graph.size() + graph.input_count;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (renamed[id] >= 0) continue;
    for (NodeId& operand : graph.nodes[id].operands) operand = renamed[operand];
    renamed[id] = closure.graph.add(std::move(graph.nodes[id]));
  }
  for (const NodeId output : graph.outputs) closure.graph.outputs.push_back(renamed[output]);
  return closure;
}

Graph trace_closed(std::string_view op, std::span<const TensorType> inputs,
                   const TraceFunction& function) {
  Graph graph = trace(inputs_like(inputs), function, Defer::Failures);
  if (captures_traced_values(graph)) {
    fail<ArgumentError>(
        "{}: a custom rule inside it captures a tensor that is traced or on the tape; pass that "
        "tensor as an argument of the function that has the rule",
        op);
  }
  return graph;
}

}  // namespace tenfold
