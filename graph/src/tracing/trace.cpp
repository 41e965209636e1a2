#include "graph/src/tracing/trace.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

class Tracer : public Interpreter {
 public:
  Tracer() : enclosing_(std::exchange(innermost, this)) {}
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() override { innermost = enclosing_; }

  Tensor add_input(const TraceInput& input) {
    ++graph_.input_count;
    return with_weakness(stand_in(graph_.add(Node::input(input.type))), input.weak);
  }

  Tensor apply(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
               TensorType result) override {
    bool concrete = !operands.empty() && is_static(result.shape);
    for (const Tensor& operand : operands) concrete = concrete && !operand.is_traced();
    if (concrete) return evaluate(op, attributes, operands, std::move(result));

    NodeIds ids;
    for (const Tensor& operand : operands) ids.push_back(node_of(operand, info(op).name));
    return stand_in(graph_.add(Node::primitive(op, attributes, std::move(ids), std::move(result))));
  }

  void assume(Constraint constraint) override {
    if (assumed_.emplace(constraint.relation, constraint.left.bits(), constraint.right.bits())
            .second) {
      graph_.constraints.push_back(std::move(constraint));
    }
  }

  Graph finish(const std::vector<Tensor>& results) {
    for (const Tensor& result : results) graph_.outputs.push_back(node_of(result, "jit"));
    return std::move(graph_);
  }

 private:
  struct Capture {
    /// Held so that no other tensor takes its address.
    Tensor original;
    NodeId node;
  };

  Tensor stand_in(NodeId id) const { return make_traced(graph_[id].type, {number_, id}); }

  NodeId node_of(const Tensor& x, std::string_view op) {
    const TensorImpl& impl = TensorImpl::of(x);
    if (impl.traced.trace == number_) return impl.traced.value;
    if (const auto found = captures_.find(&impl); found != captures_.end()) {
      return found->second.node;
    }
    if (x.is_traced() && !is_enclosed_by(impl.traced.trace)) {
      fail<ArgumentError>(
          "{}: a tensor of type {} has escaped from a trace that has ended or that runs on another "
          "thread; return it from the traced function instead of storing it",
          op, to_string(impl.type));
    }
    const NodeId node = x.is_traced() ? graph_.add(Node::of_constant(x)) : freeze(x);
    captures_.emplace(&impl, Capture{x, node});
    return node;
  }

  bool is_enclosed_by(std::uint64_t number) const {
    for (const Tracer* outer = enclosing_; outer != nullptr; outer = outer->enclosing_) {
      if (outer->number_ == number) return true;
    }
    return false;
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

  static inline std::atomic<std::uint64_t> traces_started = 0;
  static inline thread_local Tracer* innermost = nullptr;

  Tracer* enclosing_;
  std::uint64_t number_ = ++traces_started;
  Graph graph_;
  std::unordered_map<const TensorImpl*, Capture> captures_;
  std::set<std::tuple<Constraint::Relation, std::int64_t, std::int64_t>> assumed_;
};

}  // namespace

Graph trace(std::span<const TraceInput> inputs, const TraceFunction& function) {
  Tracer tracer;
  std::vector<Tensor> arguments;
  arguments.reserve(inputs.size());
  for (const TraceInput& input : inputs) arguments.push_back(tracer.add_input(input));
  const InterpreterScope scope(&tracer);
  return tracer.finish(function(arguments));
}

}  // namespace tenfold
