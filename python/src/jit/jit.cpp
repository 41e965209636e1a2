#include <nanobind/stl/string.h>

#include <cstddef>
#include <optional>
#include <string>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/jit/executables.h"
#include "python/src/jit/jitted.h"
#include "python/src/jit/specs.h"
#include "python/src/jit/static_key.h"
#include "python/src/transforms/wrappers.h"
#include "tenfold/compile.h"

namespace tenfold::python {
namespace {

nb::object jit(nb::handle function, nb::handle static_argnums, nb::handle static_argnames,
               nb::handle dynamic, nb::handle donate_argnums, bool background) {
  if (!function.is_none()) {
    return nb::type<Jitted>()(function, static_argnums, static_argnames, dynamic, donate_argnums,
                              background);
  }
  return nb::module_::import_("functools")
      .attr("partial")(nb::module_::import_("tenfold").attr("jit"),
                       "static_argnums"_a = static_argnums, "static_argnames"_a = static_argnames,
                       "dynamic"_a = dynamic, "donate_argnums"_a = donate_argnums,
                       "background"_a = background);
}

Explanation explain(nb::handle function, const nb::args& arguments, std::optional<Device> device,
                    const nb::kwargs& keywords) {
  if (nb::isinstance<Executable>(function) && arguments.empty() && keywords.empty()) {
    const Executable executable = nb::cast<const Executable&>(function);
    const Unlocked others_run;
    return tenfold::explain(executable, device);
  }
  auto jitted = nb::borrow(function);
  nb::object positional = arguments;
  if (PyMethod_Check(function.ptr()) && nb::isinstance<Jitted>(function.attr("__func__"))) {
    jitted = function.attr("__func__");
    positional = nb::make_tuple(function.attr("__self__")) + arguments;
  } else if (!nb::isinstance<Jitted>(function)) {
    jitted = nb::type<Jitted>()(function);
  }
  return explain_jitted({nb::cast<Jitted*>(jitted), jitted}, nb::tuple(positional), keywords,
                        device);
}

void become_method(JittedObject self, nb::handle owner, nb::handle /*name*/) {
  self.h.attr("__objclass__") = owner;
  self.p->is_method = true;
}

void clear_cache(JittedObject self) {
  StaticKey::forget_objects(self.h);
  const Unlocked others_run;
  self.p->traces.clear();
}

void bind_jitted(nb::module_& module) {
  bind_wrapper<Jitted>(module, "Jitted", call_jitted,
                       "A function that is traced and compiled for each new type of its arguments.")
      .def("__init__", construct_jitted, "f"_a, "static_argnums"_a = nb::tuple(),
           "static_argnames"_a = nb::tuple(), "dynamic"_a.none() = false,
           "donate_argnums"_a = nb::tuple(), "background"_a = false,
           "For pickle. Call `jit` instead.")
      .def("__set_name__", become_method)
      .def("__repr__",
           [](nb::handle self) { return nb::str("jit({!r})").format(self.attr("__wrapped__")); })
      .def("cache_statistics",
           unlocked(+[](const Jitted& self) { return self.traces.statistics(); }),
           "The size and use of this function's cache of traces.")
      .def("set_cache_limit",
           unlocked(+[](Jitted& self, std::size_t bytes) { self.traces.set_limit(bytes); }),
           "bytes"_a, "Limits this function's cache of traces.")
      .def("clear_cache", clear_cache, "Forgets every trace, and with it what it captured.");
}

void bind_explanation(nb::module_& module) {
  nb::class_<KernelReport>(module, "KernelReport", "One step of a compiled program.")
      .def_ro("name", &KernelReport::name)
      .def_ro("generated", &KernelReport::generated,
              "True of a fusion group; false of a precompiled kernel or a BLAS call.")
      .def_prop_ro(
          "ops", [](const KernelReport& self) { return to_tuple(self.ops); },
          nb::for_getter(nb::sig("def ops(self) -> tuple[str, ...]")),
          "The primitives that it computes, in order.")
      .def_ro("source", &KernelReport::source, "The generated loops, or a description of the call.")
      .def_ro("flops", &KernelReport::flops)
      .def_ro("bytes", &KernelReport::bytes, "Bytes read and written, each counted once.")
      .def("__repr__", [](const KernelReport& self) {
        return nb::str("<kernel {}: {:g} flops, {:g} bytes>")
            .format(self.name, self.flops, self.bytes);
      });
  nb::class_<Explanation>(module, "Explanation", "What the compiler makes of a function.")
      .def_ro("graph", &Explanation::graph, "The graph after optimisation.")
      .def_prop_ro(
          "kernels", [](const Explanation& self) { return to_tuple(self.kernels); },
          nb::for_getter(nb::sig("def kernels(self) -> tuple[tenfold.KernelReport, ...]")),
          "In the order in which they run.")
      .def_ro("flops", &Explanation::flops)
      .def_ro("bytes", &Explanation::bytes)
      .def_ro("peak_bytes", &Explanation::peak_bytes,
              "What a call allocates: its results and the arena for everything between.")
      .def_ro("graphviz", &Explanation::graphviz, "The graph in Graphviz's DOT language.")
      .def("__repr__", [](const Explanation& self) { return to_string(self); });
}

}  // namespace

void bind_jit(nb::module_& module) {
  bind_jitted(module);
  bind_explanation(module);
  bind_spec(module);
  bind_executable(module);
  bind_compile(module);

  const std::string options =
      "static_argnums: int | collections.abc.Sequence[int] = (), *, "
      "static_argnames: str | collections.abc.Sequence[str] = (), "
      "dynamic: bool | collections.abc.Sequence[Any] | dict[Any, Any] = False, "
      "donate_argnums: int | collections.abc.Sequence[int] = (), background: bool = False";
  const std::string function = "collections.abc.Callable[..., _Result]";
  const auto overload = [&](const std::string& signature, const char* doc) {
    module.def("jit", jit, "f"_a = nb::none(), "static_argnums"_a = nb::tuple(), nb::kw_only(),
               "static_argnames"_a = nb::tuple(), "dynamic"_a.none() = false,
               "donate_argnums"_a = nb::tuple(), "background"_a = false, nb::sig(signature.c_str()),
               doc);
  };
  overload(
      "def jit(f: " + function + ", " + options + ") -> tenfold.Jitted[_Result]",
      "`f`, traced and compiled for each new combination of dtypes, shapes and static values.\n\n"
      "Arguments and results may nest in lists, tuples, dicts, dataclasses and registered "
      "classes.\n"
      "Python numbers are traced, and weakly typed; None, strings, dtypes, devices, static\n"
      "arguments and a `self` that is no container are passed as they are. What `f` captures is\n"
      "frozen when it is traced.\n\n"
      "`dynamic=True` traces every extent but 1 as a symbol, so that new sizes compile nothing. A\n"
      "sequence, or a dict by position or name, gives each argument its own dynamic axes: an "
      "axis,\n"
      "several, True for all or None for none.\n\n"
      "The tensors in `donate_argnums` may give their memory to results, and cannot be used "
      "again.\n"
      "With `background`, calls run on precompiled kernels while another thread compiles.");
  overload("def jit(f: None = None, " + options + ") -> collections.abc.Callable[[" + function +
               "], tenfold.Jitted[_Result]]",
           "A decorator with these options.");
  module.def(
      "explain", explain, "f"_a, "args"_a, "device"_a = nb::none(), "kwargs"_a,
      "What the compiler makes of `f`, jitted or not, for arguments like these.\n\n"
      "With a `device`, which need not be present, it is planned as if all its tensors were\n"
      "there. A Spec may stand for a tensor, and an Executable needs no arguments.");
  module.def("wait_for_compiles", unlocked(wait_for_compiles),
             "Returns once nothing is being compiled in the background.");
}

}  // namespace tenfold::python
