#include "tenfold/compile.h"

#include <memory>
#include <string>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/files/files.h"
#include "python/src/files/saved_trees.h"
#include "python/src/gil.h"
#include "python/src/jit/executables.h"
#include "python/src/jit/flat_call.h"
#include "python/src/jit/options.h"
#include "python/src/jit/specs.h"
#include "python/src/transforms/callbacks.h"
#include "tenfold/trace_graph.h"

namespace tenfold::python {
namespace {

/// What `compile` returns. Its `_jitted` is a Jitted that is never called, but says how to take
/// arguments apart. Its `_trees` is what files keep of them.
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

/// What `compile` and `trace_graph` make of their arguments.
struct Request {
  nb::object jitted;
  nb::tuple examples;
  CompileOptions options;
  nb::dict no_keywords = {};
};

Request request_for(const char* op, nb::handle function, const nb::args& specs,
                    nb::handle static_argnums, nb::handle hints, nb::handle donate_argnums) {
  check_callable(op, function);
  const bool is_jitted = nb::isinstance<Jitted>(function);
  const bool has_statics = !is_list_or_tuple(static_argnums) || nb::len(static_argnums) > 0;
  // A jitted function is made anew, since clearing its cache changes the keys that it gives.
  const nb::object own = is_jitted && !has_statics ? function.type()(*function.attr("_arguments"))
                                                   : nb::type<Jitted>()(function, static_argnums);
  CompileOptions options{to_sizes(hints), to_donated(op, function, donate_argnums)};
  if (is_jitted && options.donate_argnums.empty()) {
    options.donate_argnums = as_jitted(function).p->traces.options().donate_argnums;
  }
  return {own, nb::tuple(with_placeholders(specs)), std::move(options)};
}

std::string trees_of(const FlatCall& call, const std::shared_ptr<const void>& structure) {
  const auto& [result, updated] = *static_cast<const Outcome*>(structure.get());
  return describe_trees(call.structure(), result, updated);
}

nb::object compile(nb::handle function, const nb::args& specs, nb::handle static_argnums,
                   nb::handle hints, nb::handle donate_argnums) {
  const Request request =
      request_for("compile", function, specs, static_argnums, hints, donate_argnums);
  FlatCall call("compile", as_jitted(request.jitted), request.examples, request.no_keywords);
  const detail::FlatExecutable flat = without_gil([&] {
    return detail::compile(call.flat_arguments(), call.flat_function(), request.options);
  });
  nb::object compiled = nb::cast(CompiledObject(flat, call.key(), outline(request.examples)));
  compiled.attr("_jitted") = request.jitted;
  compiled.attr("_trees") = trees_of(call, flat.structure).c_str();
  return compiled;
}

nb::object trace_graph(nb::handle function, const nb::args& specs, nb::handle static_argnums,
                       nb::handle hints, nb::handle donate_argnums) {
  const Request request =
      request_for("trace_graph", function, specs, static_argnums, hints, donate_argnums);
  FlatCall call("trace_graph", as_jitted(request.jitted), request.examples, request.no_keywords);
  const detail::FlatGraph flat = without_gil([&] {
    return detail::trace_graph(call.flat_arguments(), call.flat_function(), request.options);
  });
  return graph_to_python(detail::with_trees(flat.graph, trees_of(call, flat.structure)));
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
  const auto define = [&](const std::string& name, auto function, const char* result,
                          const char* doc) {
    const std::string signature =
        "def " + name +
        "(f: collections.abc.Callable[..., Any], *specs: Any, static_argnums: int | "
        "collections.abc.Sequence[int] = (), hints: dict[Any, int] | None = None, "
        "donate_argnums: int | collections.abc.Sequence[int] = ()) -> " +
        result;
    module.def(name.c_str(), function, "f"_a, "specs"_a, "static_argnums"_a = nb::tuple(),
               "hints"_a = nb::none(), "donate_argnums"_a = nb::tuple(), nb::sig(signature.c_str()),
               doc);
  };
  define("compile", compile, "tenfold.Compiled",
         "Traces and compiles `f` now, for every value of the symbols in `specs`.\n\n"
         "Each spec is an argument with a Spec or an example in place of each tensor. `hints` are\n"
         "likely values of symbols, which guide choices that are right at every size.");
  define("trace_graph", trace_graph, "tenfold.TracedGraph",
         "Takes what `compile` takes, and compiles nothing. The graph can be called and saved.");
}

}  // namespace tenfold::python
