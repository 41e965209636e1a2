#include "tenfold/compile.h"

#include <memory>
#include <string>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/jit/executables.h"
#include "python/src/jit/flat_call.h"
#include "python/src/jit/options.h"
#include "python/src/jit/specs.h"
#include "python/src/transforms/callbacks.h"

namespace tenfold::python {
namespace {

/// What `compile` returns. Its `_jitted` is a Jitted that is never called, but says how to take
/// arguments apart.
struct CompiledObject : Executable {
  CompiledObject(const detail::FlatExecutable& flat, std::string_view given_key,
                 std::string given_outline)
      : Executable(flat.executable),
        structure(flat.structure),
        key(given_key),
        outline(std::move(given_outline)) {}

  std::shared_ptr<const void> structure;
  /// These two are of the arguments that it was compiled for.
  std::string key;
  std::string outline;
};

JittedObject as_jitted(nb::handle object) { return {nb::cast<Jitted*>(object), object}; }

nb::object compile(nb::handle function, const nb::args& specs, nb::handle static_argnums,
                   nb::handle hints, nb::handle donate_argnums) {
  check_callable("compile", function);
  const bool is_jitted = nb::isinstance<Jitted>(function);
  const bool has_statics = !is_list_or_tuple(static_argnums) || nb::len(static_argnums) > 0;
  // A jitted function is made anew, since clearing its cache changes the keys that it gives.
  const nb::object own = is_jitted && !has_statics ? function.type()(*function.attr("_arguments"))
                                                   : nb::type<Jitted>()(function, static_argnums);
  CompileOptions options{to_sizes(hints), to_donated("compile", function, donate_argnums)};
  if (is_jitted && options.donate_argnums.empty()) {
    options.donate_argnums = as_jitted(function).p->traces.options().donate_argnums;
  }

  const nb::tuple examples(with_placeholders(specs));
  const nb::dict no_keywords;
  FlatCall call("compile", as_jitted(own), examples, no_keywords);
  const detail::FlatExecutable flat = without_gil(
      [&] { return detail::compile(call.flat_arguments(), call.flat_function(), options); });
  nb::object compiled = nb::cast(CompiledObject(flat, call.key(), outline(examples)));
  compiled.attr("_jitted") = own;
  return compiled;
}

nb::object call_compiled(nb::pointer_and_handle<CompiledObject> self, const nb::args& positional,
                         const nb::kwargs& keywords) {
  const nb::object jitted = self.h.attr("_jitted");
  nb::tuple arguments = positional;
  nb::dict left;
  if (!keywords.empty()) {
    const nb::object signature = nb::module_::import_("inspect").attr("signature")(jitted);
    const nb::object bound = signature.attr("bind")(*positional, **keywords);
    arguments = nb::tuple(bound.attr("args"));
    left = nb::dict(bound.attr("kwargs"));
  }
  FlatCall call("Executable", as_jitted(jitted), arguments, left);
  if (call.key() != self.p->key) {
    throw ArgumentError(
        "Executable: it was compiled for the arguments " + self.p->outline +
        ", and is called with " + outline(arguments) +
        (left.empty() ? "" : " and " + outline(left)) +
        "; give the same containers, with keys in the same order, and the same static values");
  }
  return call.finish(
      {call_executable(*self.p, std::move(call.leaves()), call.sources()), self.p->structure});
}

}  // namespace

void bind_compile(nb::module_& module) {
  nb::class_<CompiledObject, Executable>(
      module, "Compiled", nb::is_final(), nb::dynamic_attr(),
      "An Executable that is called with the trees that its function takes.\n\n"
      "Its inputs are the leaves of the arguments. Its outputs are those of the result, and then "
      "the\nnew value of each argument that the function updates.")
      .def("__call__", call_compiled,
           nb::sig("def __call__(self, /, *args: Any, **kwargs: Any) -> Any"));
  module.def(
      "compile", compile, "f"_a, "specs"_a, "static_argnums"_a = nb::tuple(),
      "hints"_a = nb::none(), "donate_argnums"_a = nb::tuple(),
      nb::sig("def compile(f: collections.abc.Callable[..., Any], *specs: Any, static_argnums: int "
              "| collections.abc.Sequence[int] = (), hints: dict[Any, int] | None = None, "
              "donate_argnums: int | collections.abc.Sequence[int] = ()) -> tenfold.Compiled"),
      "Traces and compiles `f` now, for every value of the symbols in `specs`.\n\n"
      "Each spec is an argument with a Spec or an example in place of each tensor. `hints` are\n"
      "likely values of symbols, which guide choices that are right at every size.");
}

}  // namespace tenfold::python
