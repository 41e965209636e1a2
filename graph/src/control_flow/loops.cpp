#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/control_flow/captures.h"
#include "graph/src/control_flow/loop_body.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/elementwise.h"

namespace tenfold {
namespace {

void check_carry_count(std::string_view op, std::size_t given, std::size_t carries) {
  if (given == carries) return;
  fail<ArgumentError>(
      "{}: the carry has {} tensors but the body gives {}; it must give a carry of the structure "
      "that it takes",
      op, carries, given);
}

void check_condition(const Graph& condition) {
  if (condition.outputs.size() != 1) {
    fail<ArgumentError>("while_loop: the condition must give one bool, but gives {} tensors",
                        condition.outputs.size());
  }
  const TensorType& type = condition[condition.outputs[0]].type;
  if (type.rank() != 0) {
    fail<ShapeError>(
        "while_loop: the condition must give a scalar, but gives shape {}; reduce it with any() or "
        "all()",
        type.shape);
  }
  if (type.dtype != bool_) {
    fail<DTypeError>(
        "while_loop: the condition must give a bool, but gives {}; compare it with something",
        type.dtype);
  }
}

Tensors bind_while(std::string_view op, const TraceFunction& condition, const TraceFunction& body,
                   std::span<const Tensor> carries) {
  LoopBody loop = trace_loop_body(op, body, carries);
  check_carry_count(op, loop.graph.outputs.size(), carries.size());
  std::vector<Graph> graphs = only(trace(inputs_like(loop.carries), condition, Defer::Failures));
  check_condition(graphs[0]);
  graphs.push_back(std::move(loop.graph));
  const Tensors operands = lift_shared_captures(graphs, loop.carries);
  return bind_call(std::make_shared<WhileCall>(std::move(graphs)), operands);
}

Tensors without_steps(const LoopBody& loop) {
  keep_constraints(loop.graph);
  Tensors results = as_results(loop.carries);
  for (std::size_t i = results.size(); i < loop.graph.outputs.size(); ++i) {
    TensorType type = loop.graph[loop.graph.outputs[i]].type;
    type.shape.insert(type.shape.begin(), 0);
    results.push_back(zeros(type.shape, type.dtype, type.device));
  }
  return results;
}

/// Fills in the counts of `form`.
Tensors bind_scan(std::string_view op, const TraceFunction& step, std::span<const Tensor> carries,
                  std::span<const Tensor> sequences, ScanForm form) {
  std::vector<TensorType> slices = types_of(sequences);
  for (TensorType& type : slices) type.shape.erase(type.shape.begin());
  LoopBody loop = trace_loop_body(op, step, carries, slices);
  if (form.length == 0) return without_steps(loop);
  Tensors operands = lift_shared_captures({&loop.graph, 1}, loop.carries);
  form.carries = static_cast<int>(carries.size());
  form.invariants = static_cast<int>(operands.size()) - form.carries;
  for (const Tensor& sequence : sequences) {
    Shape shape = sequence.shape();
    shape[0] = form.length;
    operands.push_back(conformed(sequence, shape));
  }
  return bind_call(std::make_shared<ScanCall>(std::move(loop.graph), form), operands);
}

/// An array of numbers no longer mixes with other devices, so it goes to the GPU of the sequences
/// or the other results. What the body captures does not count, as it is an operand only if traced.
void place_stacked_numbers(Tensors& results, std::size_t carries,
                           std::span<const Tensor> sequences) {
  Device home = cpu();
  for (const std::span<const Tensor> tensors : {sequences, std::span<const Tensor>(results)}) {
    for (const Tensor& x : tensors) {
      if (home.is_cpu()) home = x.device();
    }
  }
  for (Tensor& stack : std::span(results).subspan(carries)) {
    if (stack.ndim() == 1 && stack.device().is_cpu()) stack = on_device(std::move(stack), home);
  }
}

Dim find_length(std::span<const Tensor> sequences, std::optional<Dim> stated) {
  if (stated && !assume_less_equal("scan", 0, *stated)) {
    fail<ArgumentError>("scan: length is {}, but it cannot be negative", *stated);
  }
  std::optional<Dim> length = stated;
  for (std::size_t i = 0; i < sequences.size(); ++i) {
    if (sequences[i].ndim() == 0) {
      fail<ShapeError>(
          "scan: sequence {} has rank 0, so it has no axis to scan along; let the body capture it, "
          "or make one tensor of a list of numbers",
          i);
    }
    const Dim extent = sequences[i].shape()[0];
    if (!length) length = extent;
    if (!assume_equal("scan", extent, *length)) {
      fail<ShapeError>(
          "scan: sequence {} has length {} but {} {}; every sequence needs one slice along axis 0 "
          "for each step",
          i, extent, stated ? "length is" : "sequence 0 has length", *length);
    }
  }
  if (!length) {
    fail<ArgumentError>(
        "scan: there is no sequence to give the number of steps; pass one, or give length");
  }
  return *length;
}

void check_bound(const Operand& bound) {
  if (kind(dtype_of_operand(bound)) != DTypeKind::Integer) {
    fail<DTypeError>("fori_loop: the bounds must be integers, not {}; convert them with astype",
                     dtype_of_operand(bound));
  }
  if (!shape_of_operand(bound).empty()) {
    fail<ShapeError>(
        "fori_loop: the bounds must be scalars, but one has shape {}; use vmap to give each item "
        "its own",
        shape_of_operand(bound));
  }
}

/// Nothing if it depends on data, or lies outside the range of sizes.
std::optional<Dim> known_bound(const Operand& bound) {
  if (bound.is_tensor() && bound.tensor().is_traced()) return size_behind(bound.tensor());
  const Scalar number = bound.is_tensor() ? bound.tensor().item() : bound.scalar();
  if (number.exceeds_int64()) return std::nullopt;
  const std::int64_t value = number.integer();
  return value > -(std::int64_t{1} << 62) ? std::optional<Dim>(value) : std::nullopt;
}

/// `Integer` holds both bounds.
template <class Integer>
Dim count_steps(const Tensor& first, const Tensor& stop) {
  const auto lower = static_cast<Integer>(first.item().integer());
  const auto upper = static_cast<Integer>(stop.item().integer());
  std::int64_t count = 0;
  if (upper > lower && __builtin_sub_overflow(upper, lower, &count)) {
    fail<ArgumentError>("fori_loop: there are too many steps from {} to {} to count", lower, upper);
  }
  return count;
}

}  // namespace

Tensors detail::while_loop(const TensorFunction& condition, const TensorFunction& body,
                           std::span<const Tensor> carries) {
  return bind_while("while_loop", condition, body, carries);
}

Tensors detail::fori_loop(const Operand& lower, const Operand& upper, const TensorFunction& body,
                          std::span<const Tensor> carries) {
  constexpr std::string_view op = "fori_loop";
  check_bound(lower);
  check_bound(upper);
  const DType dtype = promoted_dtype({lower, upper});
  if (kind(dtype) != DTypeKind::Integer) {
    fail<DTypeError>(
        "fori_loop: the bounds are {} and {}, and no integer dtype holds both; convert one with "
        "astype",
        dtype_of_operand(lower), dtype_of_operand(upper));
  }
  const Tensor first = with_weakness(*Converted(op, lower, dtype), false);
  const Tensor stop = with_weakness(*Converted(op, upper, dtype), false);

  // The index is the last carry, so that errors number the others as the caller does.
  Tensors state(carries.begin(), carries.end());
  state.push_back(first);
  const auto step = [&](std::span<const Tensor> x) {
    Tensors arguments{with_weakness(x.back(), true)};
    arguments.insert(arguments.end(), x.begin(), x.end() - 1);
    Tensors next = body(arguments);
    check_carry_count(op, next.size(), carries.size());
    next.push_back(add(x.back(), 1));
    return next;
  };

  if (!first.is_traced() && !stop.is_traced()) {
    const Dim length = dtype == uint64 ? count_steps<std::uint64_t>(first, stop)
                                       : count_steps<std::int64_t>(first, stop);
    state = bind_scan(op, step, state, {}, {.length = length});
  } else if (const auto lowest = known_bound(lower), end = known_bound(upper); lowest && end) {
    state = bind_scan(op, step, state, {}, {.length = maximum(*end - *lowest, 0)});
  } else {
    const auto is_short = [&](std::span<const Tensor> x) { return Tensors{less(x.back(), stop)}; };
    state = bind_while(op, is_short, step, state);
  }
  state.pop_back();
  return state;
}

Tensors detail::scan(const TensorFunction& step, std::span<const Tensor> carries,
                     std::span<const Tensor> sequences, const ScanOptions& options) {
  if (options.checkpoints && *options.checkpoints < 2) {
    fail<ArgumentError>(
        "scan: checkpoints is {}, but must be at least 2; leave it out to keep what every step "
        "needs",
        *options.checkpoints);
  }
  Tensors results = bind_scan("scan", step, carries, sequences,
                              {.length = find_length(sequences, options.length),
                               .reverse = options.reverse,
                               .recompute = options.checkpoints.has_value(),
                               .checkpoints = options.checkpoints.value_or(0)});
  place_stacked_numbers(results, carries.size(), sequences);
  return results;
}

}  // namespace tenfold
