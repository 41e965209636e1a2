#include <nanobind/stl/string.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "python/src/conversions.h"
#include "python/src/jit/jitted.h"
#include "python/src/jit/static_arguments.h"
#include "python/src/transforms/bindings.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/transforms/differentiated.h"
#include "python/src/transforms/transformed.h"
#include "python/src/trees/flattener.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/detail/flat_gradcheck.h"

// `checkpoint`, `graph_of` and `gradcheck`, which take a function of all its arguments' leaves.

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

  std::vector<std::string> leaf_names() const {
    std::vector<std::string> names;
    names.reserve(arguments_.leaves.size());
    for (std::size_t leaf = 0; leaf < arguments_.leaves.size(); ++leaf) {
      names.push_back(arguments_.structure.path_to_leaf("", leaf));
    }
    return names;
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

StaticArguments statics_of(std::string_view op, nb::handle function) {
  check_callable(op, function);
  return nb::isinstance<Jitted>(function) ? nb::cast<const Jitted&>(function).statics
                                          : StaticArguments();
}

std::string graph_of(nb::handle function, const nb::args& positional, const nb::kwargs& keywords) {
  const Invocation call{"graph_of", nb::borrow(function), {}, positional, keywords};
  return TracedCall(call, statics_of(call.op, function)).pass_to(detail::graph_text);
}

void gradcheck(nb::handle function, nb::handle primals, int order, bool forward, bool reverse,
               bool vmap, const std::optional<Scalar>& step, const std::optional<Scalar>& tolerance,
               std::uint64_t seed) {
  const auto real = [](const std::optional<Scalar>& given) -> std::optional<double> {
    if (!given) return std::nullopt;
    return scalar(*given, float64).item<double>();
  };
  const GradcheckOptions options{order, forward, reverse, vmap, real(step), real(tolerance), seed};
  const Invocation call{
      "gradcheck", nb::borrow(function), {}, argument_list("gradcheck", "primals", primals), {}};
  TracedCall traced(call, statics_of(call.op, function));
  const std::vector<std::string> names = traced.leaf_names();
  traced.pass_to([&](const detail::TensorFunction& flat, std::span<const Tensor> leaves) {
    detail::gradcheck(flat, leaves, options, names);
  });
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
  const GradcheckOptions defaults;
  module.def("gradcheck", gradcheck, "f"_a, "primals"_a, nb::kw_only(), "order"_a = defaults.order,
             "forward"_a = defaults.forward, "reverse"_a = defaults.reverse,
             "vmap"_a = defaults.vmap, "step"_a = nb::none(), "tolerance"_a = nb::none(),
             "seed"_a = defaults.seed,
             nb::sig("def gradcheck(f: Callable[..., Any], primals: Sequence[Any], *, order: int = "
                     "2, forward: bool = True, reverse: bool = True, vmap: bool = False, step: "
                     "float | None = None, tolerance: float | None = None, seed: int = 0) -> None"),
             "Raises NumericalError unless the derivatives of `f` at `primals` are right.\n\n"
             "Up to `order`, `forward` checks `jvp` against central differences in random\n"
             "directions, and `reverse` checks `vjp`; `vmap` checks that against a loop. Integers\n"
             "are held constant. By default `step` and the relative `tolerance` suit the dtype.");
}

}  // namespace tenfold::python
