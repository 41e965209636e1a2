#include "graph/src/calls/control_flow_calls.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "graph/src/sizes/size_reads.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/array_copies.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {
namespace {

/// True if the first `count` outputs have the types of the inputs from `first` on.
bool feeds_back(const Graph& body, int first, int count) {
  if (first < 0 || first + count > body.input_count || count > std::ssize(body.outputs)) {
    return false;
  }
  for (int i = 0; i < count; ++i) {
    if (body[first + i].type != body[body.outputs[i]].type) return false;
  }
  return true;
}

bool gives_one_bool(const Graph& graph) {
  const std::vector<TensorType> types = output_types(graph);
  return types.size() == 1 && types[0].dtype == bool_ && types[0].rank() == 0;
}

std::vector<TensorType> scan_result_types(const Graph& body, const ScanForm& form) {
  std::vector<TensorType> types = output_types(body);
  for (std::size_t i = form.carries; i < types.size(); ++i) {
    types[i].shape.insert(types[i].shape.begin(), form.length);
    // Passes make calls outside any trace, and symbolic extents were checked where they were made.
    TensorType known = types[i];
    std::ranges::replace_if(known.shape, [](Dim extent) { return !extent.is_static(); }, Dim(1));
    check_size("scan", known);
  }
  return types;
}

/// A view of position `step` along axis 0.
Tensor slice_at(const Tensor& sequence, std::int64_t step) {
  const Shape& shape = sequence.shape();
  const Strides& strides = sequence.strides();
  return make_view(sequence, Shape(shape.begin() + 1, shape.end()),
                   {step * strides[0], Strides(strides.begin() + 1, strides.end())});
}

Tensors run(const CondCall& call, Tensors operands) {
  EagerReplay branch(call.branch(operands[0].item<bool>()));
  return as_results(branch.run(std::span(operands).subspan(1)));
}

Tensors run(const WhileCall& call, Tensors state) {
  EagerReplay condition(call.condition());
  EagerReplay body(call.body());
  const auto carried = std::span(state).subspan(call.invariants());
  Tensors arguments = state;
  InterruptPoll poll;
  while (condition.run(arguments)[0].item<bool>()) {
    poll();
    arguments = state;
    std::ranges::fill(carried, Tensor());
    std::ranges::move(body.run(arguments), carried.begin());
    arguments = state;
  }
  return as_results({carried.begin(), carried.end()});
}

Tensors run(const ScanCall& call, Tensors operands) {
  const ScanForm& form = call.form();
  const std::size_t carries = form.carries;
  const std::int64_t length = form.length.value();
  Tensors results(call.result_types().size());
  for (std::size_t i = carries; i < results.size(); ++i) {
    results[i] = allocate_tensor(call.result_types()[i]);
  }
  const DefaultFloatMode mode;
  EagerReplay body(call.body());
  Tensors arguments(operands.size());
  const auto carried = std::span(arguments).subspan(form.invariants, carries);
  std::ranges::move(std::span(operands).subspan(form.invariants, carries), carried.begin());
  InterruptPoll poll;
  for (std::int64_t done = 0; done < length; ++done) {
    poll();
    const std::int64_t step = form.reverse ? length - 1 - done : done;
    std::copy_n(operands.begin(), form.invariants, arguments.begin());
    for (std::size_t i = form.invariants + carries; i < operands.size(); ++i) {
      arguments[i] = slice_at(operands[i], step);
    }
    Tensors outputs = body.run(arguments);
    std::ranges::move(std::span(outputs).first(carries), carried.begin());
    for (std::size_t i = carries; i < results.size(); ++i) {
      copy_array(results[i].device(), array_of(outputs[i], "scan"),
                 array_of(slice_at(results[i], step), "scan"));
    }
  }
  std::ranges::transform(carried, results.begin(), as_result);
  return results;
}

}  // namespace

CondCall::CondCall(std::vector<Graph> branches, std::vector<bool> invariant_inputs)
    : GraphCall(Kind::Cond, output_types(branches[0]), std::move(branches)),
      invariant_inputs_(std::move(invariant_inputs)) {
  for (const Graph& graph : graphs()) refuse_size_reads("cond", graph);
  ensure(input_types(branch(false)) == input_types(branch(true)) &&
             output_types(branch(true)) == result_types(),
         "the branches of a cond take and give the same types");
}

CallRef CondCall::with_graphs(std::vector<Graph> graphs) const {
  return std::make_shared<CondCall>(std::move(graphs));
}

Tensors CondCall::evaluate(std::span<const Tensor> operands) const {
  return run(*this, {operands.begin(), operands.end()});
}

WhileCall::WhileCall(std::vector<Graph> graphs)
    : GraphCall(Kind::While, output_types(graphs[1]), std::move(graphs)) {
  for (const Graph& graph : this->graphs()) refuse_size_reads("while_loop", graph);
  ensure(feeds_back(body(), invariants(), carries()) &&
             input_types(condition()) == input_types(body()) && gives_one_bool(condition()),
         "a while loop keeps the types of its carries, and has one bool as its condition");
}

CallRef WhileCall::with_graphs(std::vector<Graph> graphs) const {
  return std::make_shared<WhileCall>(std::move(graphs));
}

Tensors WhileCall::evaluate(std::span<const Tensor> operands) const {
  return run(*this, {operands.begin(), operands.end()});
}

ScanCall::ScanCall(Graph body, const ScanForm& form)
    : ScanCall(scan_result_types(body, form), std::move(body), form) {}

ScanCall::ScanCall(std::vector<TensorType> result_types, Graph&& body, const ScanForm& form)
    : GraphCall(Kind::Scan, std::move(result_types), only(std::move(body))), form_(form) {
  refuse_size_reads("scan", graphs()[0]);
  ensure(feeds_back(graphs()[0], form.invariants, form.carries),
         "a scan keeps the types of its carries");
}

std::string ScanCall::identity() const {
  return fmt::format(
      "{} invariants={}, carries={}, length={}{}{}{}", Call::identity(), form_.invariants,
      form_.carries, form_.length, form_.reverse ? ", reverse" : "",
      form_.recompute ? ", recompute" : "",
      form_.checkpoints != 0 ? fmt::format(", checkpoints={}", form_.checkpoints) : "");
}

CallRef ScanCall::with_graphs(std::vector<Graph> graphs) const {
  return std::make_shared<ScanCall>(std::move(graphs[0]), form_);
}

Tensors ScanCall::evaluate(std::span<const Tensor> operands) const {
  return run(*this, {operands.begin(), operands.end()});
}

std::vector<TensorType> scan_operand_types(const Graph& body, const ScanForm& form) {
  std::vector<TensorType> types = input_types(body);
  for (TensorType& type : std::span(types).subspan(form.invariants + form.carries)) {
    type.shape.insert(type.shape.begin(), form.length);
  }
  return types;
}

Tensors evaluate_consuming(const Call& call, Tensors operands) {
  switch (call.kind()) {
    case Call::Kind::Cond: return run(static_cast<const CondCall&>(call), std::move(operands));
    case Call::Kind::While: return run(static_cast<const WhileCall&>(call), std::move(operands));
    case Call::Kind::Scan: return run(static_cast<const ScanCall&>(call), std::move(operands));
    default: return call.evaluate(operands);
  }
}

}  // namespace tenfold
