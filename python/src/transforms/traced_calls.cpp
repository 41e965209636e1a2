#include <nanobind/stl/string.h>

#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "python/src/jit/jitted.h"
#include "python/src/jit/static_arguments.h"
#include "python/src/transforms/bindings.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/transforms/transformed.h"
#include "python/src/trees/flattener.h"
#include "tenfold/flat_control_flow.h"

// `checkpoint` and `graph_of`, which trace a function anew at each call.

namespace tenfold::python {
namespace {

/// One call, as a function of the arrays and numbers in the arguments that are not static.
class TracedCall {
 public:
  TracedCall(const Invocation& call, const StaticArguments& statics)
      : call_(call), arguments_({.op = call.op, .keeps_objects = true}) {
    const std::size_t count = call.positional.size();
    arguments_.begin_arguments(count, call.keywords);
    for (std::size_t i = 0; i < count; ++i) add(call.positional[i], statics.has(i, count));
    for (const auto& [name, value] : call.keywords) add(value, statics.has(name));
  }

  template <class Flat>
  auto pass_to(Flat flat) {
    const auto function = callback([this](std::span<const Tensor> leaves) {
      Flattener parts(result_of(call_.op), call_with(call_.function, arguments_.structure, leaves));
      result = std::move(parts.structure);
      return std::move(parts.leaves);
    });
    return without_gil([&] { return flat(function, arguments_.leaves); });
  }

  Structure result;

 private:
  void add(nb::handle value, bool is_static) {
    if (is_static) return arguments_.add_constant(value);
    arguments_.add(value);
  }

  const Invocation& call_;
  Flattener arguments_;
};

nb::object checkpoint(nb::handle function, nb::handle positions, nb::handle names) {
  if (function.is_none()) {
    return nb::module_::import_("functools")
        .attr("partial")(nb::module_::import_("tenfold").attr("checkpoint"),
                         "static_argnums"_a = positions, "static_argnames"_a = names);
  }
  return transformed("checkpoint", function,
                     StaticArguments("checkpoint", "static", function, positions, names).state());
}

std::string graph_of(nb::handle function, const nb::args& positional, const nb::kwargs& keywords) {
  check_callable("graph_of", function);
  const Invocation call{"graph_of", nb::borrow(function), {}, positional, keywords};
  const bool is_jitted = nb::isinstance<Jitted>(function);
  return TracedCall(call, is_jitted ? nb::cast<const Jitted&>(function).statics : StaticArguments())
      .pass_to(detail::graph_text);
}

}  // namespace

nb::object call_checkpoint(const Invocation& call) {
  TracedCall traced(call, StaticArguments(call.options));
  const std::vector<Tensor> leaves = traced.pass_to(detail::checkpoint);
  return traced.result.rebuild(leaves);
}

void bind_traced_calls(nb::module_& module) {
  const std::string options =
      "*, static_argnums: int | Sequence[int] = (), static_argnames: str | Sequence[str] = ()";
  const auto overload = [&](const std::string& signature, const char* doc) {
    module.def("checkpoint", checkpoint, "fun"_a = nb::none(), nb::kw_only(),
               "static_argnums"_a = nb::tuple(), "static_argnames"_a = nb::tuple(),
               nb::sig(signature.c_str()), doc);
  };
  overload("def checkpoint(fun: Callable[..., _Result], " + options +
               ") -> tenfold.Transformed[_Result]",
           "`fun`, of which reverse mode keeps only the arguments, and computes the rest again.\n\n"
           "It is traced at each call, with stand-ins for the arrays and numbers in the arguments\n"
           "that are not static.");
  overload("def checkpoint(fun: None = None, " + options +
               ") -> Callable[[Callable[..., _Result]], tenfold.Transformed[_Result]]",
           "A decorator with these options.");
  module.def("graph_of", graph_of,
             nb::sig("def graph_of(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> str"),
             "The ops that `f` applies to arguments like these, before any optimisation.");
}

}  // namespace tenfold::python
