#include <cstddef>
#include <new>
#include <string>
#include <utility>

#include "python/src/jit/static_arguments.h"
#include "python/src/transforms/bindings.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/transforms/custom_call.h"
#include "python/src/transforms/wrappers.h"

namespace tenfold::python {
namespace {

/// A wrapper, whose `_rules` are None until they are defined.
struct CustomFunction {
  /// Such as "custom_jvp(softplus)".
  std::string name;
  StaticArguments nondifferentiable;
  /// A call with this many positional arguments and no others needs no defaults.
  std::size_t parameters;
};

struct CustomJvp : CustomFunction {
  static constexpr const char* op = "custom_jvp";
  static constexpr const char* definition = "defjvp";
};

struct CustomVjp : CustomFunction {
  static constexpr const char* op = "custom_vjp";
  static constexpr const char* definition = "defvjp";
};

CustomFunction construct(const char* op, nb::handle self, nb::handle function, nb::handle positions,
                         nb::handle names) {
  wrap(op, self, function, nb::make_tuple(function, positions, names));
  self.attr("_rules") = nb::none();
  const nb::str name(nb::getattr(function, "__name__", nb::str("function")));
  return {std::string(op) + "(" + name.c_str() + ")",
          StaticArguments(op, "nondiff", function, positions, names),
          positional_parameters(function).size()};
}

/// The rules see only positional arguments, so keywords and defaults become those.
nb::tuple by_position(const CustomFunction& custom, nb::handle function, const nb::args& positional,
                      const nb::kwargs& keywords) {
  if (keywords.empty() && positional.size() >= custom.parameters) return positional;
  const nb::object bound = nb::module_::import_("inspect").attr("signature")(function).attr("bind")(
      *positional, **keywords);
  bound.attr("apply_defaults")();
  for (const nb::handle name : nb::object(bound.attr("kwargs"))) {
    if (keywords.contains(name)) {
      throw ArgumentError(custom.name + ": the rules cannot be given the keyword-only argument " +
                          nb::repr(name).c_str() + "; make it a positional parameter");
    }
  }
  return nb::tuple(bound.attr("args"));
}

nb::object call(const CustomFunction& custom, const char* definition, nb::handle self,
                const nb::args& positional, const nb::kwargs& keywords) {
  const nb::object rules = self.attr("_rules");
  if (rules.is_none()) {
    throw ArgumentError(custom.name + ": it has no rule yet; give it one with " + definition +
                        "()");
  }
  const nb::object function = self.attr("__wrapped__");
  return call_with_rules(custom.name, function, nb::tuple(rules),
                         by_position(custom, function, positional, keywords),
                         custom.nondifferentiable);
}

nb::object define_jvp(nb::handle self, nb::handle rule) {
  check_callable("defjvp", rule);
  self.attr("_rules") = nb::make_tuple(rule);
  return nb::borrow(rule);
}

void define_vjp(nb::handle self, nb::handle forward, nb::handle backward) {
  check_callable("defvjp", forward);
  check_callable("defvjp", backward);
  self.attr("_rules") = nb::make_tuple(forward, backward);
}

template <class T>
nb::class_<T> bind_custom_function(nb::module_& module, const char* doc) {
  using Self = nb::pointer_and_handle<T>;
  const auto invoke = [](Self self, const nb::args& positional, const nb::kwargs& keywords) {
    return call(*self.p, T::definition, self.h, positional, keywords);
  };
  return bind_wrapper<T>(module, T::op, invoke, doc)
      .def(
          "__init__",
          [](Self self, nb::handle function, nb::handle positions, nb::handle names) {
            new (self.p) T{construct(T::op, self.h, function, positions, names)};
          },
          "fun"_a, "nondiff_argnums"_a = nb::tuple(), "nondiff_argnames"_a = nb::tuple(),
          nb::sig("def __init__(self, fun: Callable[..., _Result], nondiff_argnums: int | "
                  "Sequence[int] = (), nondiff_argnames: str | Sequence[str] = ()) -> None"))
      .def("__repr__", [](const T& self) { return nb::str(self.name.c_str()); });
}

}  // namespace

void bind_custom_rules(nb::module_& module) {
  bind_custom_function<CustomJvp>(
      module, "A function whose derivative, in both modes, is the rule that `defjvp` is given.")
      .def("defjvp", define_jvp, "jvp"_a, nb::sig("def defjvp(self, jvp: _Function) -> _Function"),
           "Sets the rule, and returns it.\n\n"
           "`jvp(*nondifferentiable arguments, primals, tangents)` gives `(value, tangent)`. The\n"
           "tangent is linear in `tangents`, and None in it means zeros.");
  bind_custom_function<CustomVjp>(
      module, "A function whose reverse-mode derivative is the rule that `defvjp` is given.")
      .def("defvjp", define_vjp, "fwd"_a, "bwd"_a,
           nb::sig("def defvjp(self, fwd: Callable[..., tuple[Any, Any]], bwd: Callable[..., "
                   "Sequence[Any]]) -> None"),
           "Sets the rule.\n\n"
           "`fwd` takes the function's arguments and gives `(value, residuals)`.\n"
           "`bwd(*nondifferentiable arguments, residuals, cotangent)` gives a tuple with a\n"
           "cotangent for each other argument, by the conjugate transpose. None means zeros.");
}

}  // namespace tenfold::python
