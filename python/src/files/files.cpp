#include "python/src/files/files.h"

#include <nanobind/stl/string.h>

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "python/src/conversions.h"
#include "python/src/files/saved_trees.h"
#include "python/src/jit/executables.h"
#include "python/src/transforms/callbacks.h"
#include "tenfold/library_extensions.h"
#include "tenfold/load_executable.h"
#include "tenfold/save_executable.h"
#include "tenfold/trace_graph.h"

namespace tenfold::python {
namespace {

struct GraphObject {
  TracedGraph graph;
  SavedTrees trees;
};

/// Like a Compiled, it has its trees' text in `_trees`.
struct RestoredObject : Executable {
  RestoredObject(const Executable& executable, std::string text)
      : Executable(executable), trees(std::move(text)) {}

  SavedTrees trees;
};

nb::object call_graph(const GraphObject& self, const nb::args& arguments) {
  return self.trees.call("TracedGraph", arguments, [&](std::vector<Tensor> leaves, auto /*from*/) {
    return without_gil([&] { return self.graph(leaves); });
  });
}

nb::object call_restored(const RestoredObject& self, const nb::args& arguments) {
  return self.trees.call("Executable", arguments, [&](std::vector<Tensor> leaves, auto sources) {
    return call_executable(self, std::move(leaves), sources);
  });
}

/// Of a TracedGraph or an Executable.
TracedGraph graph_in(const std::string& op, nb::handle function) {
  if (nb::isinstance<GraphObject>(function)) return nb::cast<const GraphObject&>(function).graph;
  if (!nb::isinstance<Executable>(function)) {
    throw DTypeError(op + ": expected what compile or trace_graph returns, not a " +
                     class_name(function));
  }
  return detail::with_trees(traced_graph(nb::cast<const Executable&>(function)),
                            nb::str(nb::getattr(function, "_trees", nb::str(""))).c_str());
}

/// Gives `load` a path, or the contents of a file, with the GIL released.
template <class Load>
auto load_from(const std::string& op, nb::handle source, const Load& load) {
  if (PyObject_CheckBuffer(source.ptr()) == 0) {
    const std::string path = to_path(op, source);
    return without_gil([&] { return load(path); });
  }
  // A copy, unless no other thread can change it.
  const auto bytes = nb::borrow<nb::bytes>(checked(PyBytes_FromObject(source.ptr())));
  const std::span contents(static_cast<const std::byte*>(bytes.data()), bytes.size());
  return without_gil([&] { return load(contents); });
}

std::vector<Extension> to_extensions(const std::string& op, nb::handle source) {
  std::vector<Extension> extensions = library_extensions();
  for (const nb::handle item : items_of(source, "a list of extension ops")) {
    if (!nb::isinstance<Extension>(item)) {
      throw DTypeError(op + ": `extensions` holds a " + class_name(item) + ", not an Extension");
    }
    extensions.push_back(nb::cast<const Extension&>(item));
  }
  return extensions;
}

std::vector<std::string> to_targets(nb::handle source) {
  if (source.is_none()) return {};
  if (nb::isinstance<nb::str>(source)) return {nb::cast<std::string>(source)};
  std::vector<std::string> targets;
  for (const nb::handle item : items_of(source, "a list of targets")) {
    if (!nb::try_cast(item, targets.emplace_back())) {
      throw DTypeError("save_executable: `targets` holds a " + class_name(item) + ", not a name");
    }
  }
  if (targets.empty()) throw ArgumentError("save_executable: `targets` is empty");
  return targets;
}

void save_executable_to(nb::handle path, nb::handle function, nb::handle targets) {
  const std::string name = to_path("save_executable", path);
  const TracedGraph graph = graph_in("save_executable", function);
  const SaveExecutableOptions options{to_targets(targets)};
  without_gil([&] { save_executable(name, graph, options); });
}

RestoredObject load_executable_from(nb::handle source, nb::handle extensions,
                                    std::optional<Device> device) {
  const LoadExecutableOptions options{to_extensions("load_executable", extensions), device};
  detail::ExecutableWithTrees loaded = load_from("load_executable", source, [&](const auto& file) {
    return detail::load_executable_with_trees(file, options);
  });
  return {loaded.executable, std::move(loaded.trees)};
}

void save_graph_to(nb::handle path, nb::handle function, nb::handle rule_depth) {
  const std::string name = to_path("save_graph", path);
  const TracedGraph graph = graph_in("save_graph", function);
  const SaveGraphOptions options{from_python<int>(rule_depth)};
  without_gil([&] { save_graph(name, graph, options); });
}

nb::object load_graph_from(nb::handle source, nb::handle extensions) {
  const LoadGraphOptions options{to_extensions("load_graph", extensions)};
  return graph_to_python(
      load_from("load_graph", source, [&](const auto& file) { return load_graph(file, options); }));
}

RestoredObject compile_graph_of(nb::handle function) {
  const TracedGraph graph = graph_in("compile_graph", function);
  return {without_gil([&] { return compile_graph(graph); }), detail::trees_of(graph)};
}

void bind_classes(nb::module_& module) {
  const auto call = nb::sig("def __call__(self, /, *args: Any) -> Any");
  nb::class_<GraphObject>(
      module, "TracedGraph", nb::is_final(),
      "The ops of a function, for every value of its symbols and for no processor in particular.")
      .def("__call__", call_graph, call,
           "Applies its ops one by one, so it can be differentiated, mapped and compiled.")
      .def_prop_ro(
          "inputs", [](const GraphObject& self) { return to_tuple(self.graph.inputs()); },
          nb::for_getter(nb::sig("def inputs(self) -> tuple[tenfold.Spec, ...]")))
      .def_prop_ro(
          "outputs", [](const GraphObject& self) { return to_tuple(self.graph.outputs()); },
          nb::for_getter(nb::sig("def outputs(self) -> tuple[tenfold.Spec, ...]")))
      .def("__repr__", [](const GraphObject& self) { return to_string(self.graph); });
  nb::class_<RestoredObject, Executable>(
      module, "Restored", nb::is_final(),
      "An Executable from a file or a graph. It is called with the trees of the Python function "
      "that\nwas traced; for a C++ function, it takes tensors and returns a list.")
      .def("__call__", call_restored, call)
      .def_prop_ro("_trees", [](const RestoredObject& self) { return self.trees.text(); });
}

}  // namespace

std::string to_path(const std::string& op, nb::handle path) {
  if (!nb::isinstance<nb::str>(path) && !nb::hasattr(path, "__fspath__")) {
    throw DTypeError(op + ": expected a path, not a " + class_name(path));
  }
  const nb::bytes encoded(nb::module_::import_("os").attr("fsencode")(path));
  return {encoded.c_str(), encoded.size()};
}

nb::object graph_to_python(const TracedGraph& graph) {
  return nb::cast(GraphObject{graph, SavedTrees(detail::trees_of(graph))});
}

void bind_files(nb::module_& module) {
  bind_classes(module);
  const std::string path = "path: str | os.PathLike[str]";
  const std::string source = "source: str | os.PathLike[str] | bytes | bytearray | memoryview";
  const std::string function = "f: tenfold.Executable | tenfold.TracedGraph";
  const std::string extensions = "extensions: collections.abc.Sequence[tenfold.Extension] = ()";
  const auto signature = [](const std::string& name, const std::string& parameters,
                            const std::string& result) {
    return "def " + name + "(" + parameters + ") -> " + result;
  };
  module.def("save_executable", save_executable_to, "path"_a.none(), "f"_a.none(), nb::kw_only(),
             "targets"_a = nb::none(),
             nb::sig(signature("save_executable",
                               path + ", " + function +
                                   ", *, targets: collections.abc.Sequence[str] | None = None",
                               "None")
                         .c_str()),
             "Compiles `f` for each target, and writes one file, whole or not at all.\n\n"
             "Targets are \"baseline\", \"avx2\", \"avx512\", and CUDA architectures such as "
             "\"sm_90\". By default\nthey are the first three, or that of the function's GPU.");
  module.def(
      "load_executable", load_executable_from, "source"_a.none(), nb::kw_only(),
      "extensions"_a = nb::tuple(), "device"_a = nb::none(),
      nb::sig(
          signature("load_executable",
                    source + ", *, " + extensions + ", device: tenfold.Device | str | None = None",
                    "tenfold.Restored")
              .c_str()),
      "Loads a file, or its bytes, with the best of its targets that the device runs.\n\n"
      "The file is machine code, so load one only from a source that you trust. `extensions` are\n"
      "the ops that it may use.");
  module.def(
      "save_graph", save_graph_to, "path"_a.none(), "f"_a.none(), nb::kw_only(),
      "rule_depth"_a = SaveGraphOptions().rule_depth,
      nb::sig(signature("save_graph", path + ", " + function + ", *, rule_depth: int = 2", "None")
                  .c_str()),
      "Writes the graph of `f`, with its custom rules for derivatives up to `rule_depth`.");
  module.def(
      "load_graph", load_graph_from, "source"_a.none(), nb::kw_only(), "extensions"_a = nb::tuple(),
      nb::sig(
          signature("load_graph", source + ", *, " + extensions, "tenfold.TracedGraph").c_str()),
      "Loads a file that `save_graph` wrote, or its bytes. `extensions` are the ops that it may "
      "use.");
  module.def(
      "traced_graph", [](nb::handle f) { return graph_to_python(graph_in("traced_graph", f)); },
      "executable"_a.none(),
      nb::sig("def traced_graph(executable: tenfold.Executable) -> tenfold.TracedGraph"),
      "What an Executable was compiled from.");
  module.def("compile_graph", compile_graph_of, "graph"_a.none(),
             nb::sig("def compile_graph(graph: tenfold.TracedGraph) -> tenfold.Restored"),
             "Compiles it for this machine.");
}

}  // namespace tenfold::python
