#include "tenfold/compile.h"

#include <algorithm>
#include <new>
#include <utility>

#include "codegen/src/jit/call_signature.h"
#include "codegen/src/jit/graph_origin.h"
#include "codegen/src/jit/trace_specs.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {
namespace {

Substitution checked_hints(std::string_view op, const Sizes& given,
                           std::span<const TraceInput> inputs) {
  std::vector<Dim> symbols;
  for (const TraceInput& input : inputs) {
    for (const Dim extent : input.type.shape) collect_symbols(extent, symbols);
  }
  Substitution hints;
  for (const auto& [name, value] : given) {
    const auto is_named = [&](Dim symbol) { return to_string(symbol) == name; };
    if (std::ranges::none_of(symbols, is_named)) {
      fail<ArgumentError>("{}: there is a hint for '{}', but the symbols of the specs are {}", op,
                          name, list_to_string(symbols));
    }
    if (value < 0) {
      fail<ArgumentError>("{}: the hint for {} is {}, but a size is at least 0", op, name, value);
    }
    hints.emplace(name, value);
  }
  return hints;
}

}  // namespace

Tensor placeholder(const Spec& spec) {
  const auto is_negative = [](Dim extent) { return surely_less(extent, 0); };
  if (spec.shape.size() > max_rank || std::ranges::any_of(spec.shape, is_negative)) {
    fail<ShapeError>("Spec: the shape {} has a negative extent, or more than {} axes", spec.shape,
                     max_rank);
  }
  TensorType type{spec.dtype, spec.shape, spec.device};
  if (is_static(type.shape)) byte_count(type);
  // No interpreter has this number, so every op refuses the tensor.
  return make_traced(std::move(type), {.trace = ~std::uint64_t{0}});
}

TracedCall trace_specs(std::string_view op, const detail::FlatArguments& arguments,
                       const detail::FlatFunction& function, const CompileOptions& options) {
  check_positions(op, {.donate_argnums = options.donate_argnums}, arguments);
  const std::vector<TraceInput> inputs = inputs_like(arguments.tensors);
  TracedCall traced = trace_call(inputs, function, checked_hints(op, options.hints, inputs));
  if (captures_traced_values(traced.graph)) {
    fail<ArgumentError>(
        "{}: the function captures a tensor that is traced or on the tape; pass it as an "
        "argument, or capture its detach()",
        op);
  }
  if (const std::vector<Dim> unbound = unbound_symbols(traced.graph); !unbound.empty()) {
    fail<ShapeError>(
        "{}: the function uses the symbol {}, which is in no spec, so no call could give it a "
        "value; add an argument that has it as an extent",
        op, unbound[0]);
  }
  return traced;
}

detail::FlatExecutable detail::compile(const FlatArguments& arguments, const FlatFunction& function,
                                       const CompileOptions& options) try {
  auto [graph, structure] = trace_specs("compile", arguments, function, options);
  return {compile_graph(std::move(graph), tensors_at(options.donate_argnums, arguments)),
          std::move(structure)};
} catch (const std::bad_alloc&) {
  fail<MemoryError>("compile: out of memory while tracing or compiling the function");
}

}  // namespace tenfold
