#include "python/src/jit/executables.h"

#include <nanobind/stl/string.h>

#include <string>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/jit/flat_call.h"
#include "python/src/jit/specs.h"
#include "python/src/jit/workspace_object.h"

namespace tenfold::python {
namespace {

/// False under a transform, and where the call is going to be refused for its types. It throws if
/// it is going to be refused for its shapes.
bool runs_directly(const Executable& executable, std::span<const Tensor> arguments) {
  if (arguments.size() != executable.inputs().size()) return false;
  std::vector<Shape> shapes;
  for (const Spec& spec : executable.inputs()) {
    const Tensor& x = arguments[shapes.size()];
    const bool has_dtype =
        x.is_weak() ? kind(x.dtype()) <= kind(spec.dtype) : x.dtype() == spec.dtype;
    const bool is_placed = x.device() == spec.device || (x.device().is_cpu() && x.ndim() == 0);
    const bool has_rank = x.shape().size() == spec.shape.size();
    if (x.is_traced() || x.requires_grad() || !has_dtype || !is_placed || !has_rank) return false;
    shapes.push_back(x.shape());
  }
  executable.sizes_for(shapes);
  return true;
}

nb::list call_flat(const Executable& self, const nb::args& given) {
  std::vector<Tensor> arguments;
  std::vector<nb::object> sources;
  for (const nb::handle source : given) {
    arguments.push_back(from_python<Tensor>(source));
    sources.push_back(nb::borrow(source));
  }
  nb::list results;
  for (Tensor& result : call_executable(self, std::move(arguments), sources)) {
    results.append(to_python(std::move(result)));
  }
  return results;
}

nb::dict sizes_for(const Executable& self, nb::handle input_shapes) {
  std::vector<Shape> shapes;
  for (const nb::handle shape : items_of(input_shapes, "a shape for each input")) {
    shapes.push_back(from_python<Shape>(shape));
  }
  return to_dict(self.sizes_for(shapes));
}

std::string list_of(const std::vector<Spec>& specs) {
  std::string text;
  for (const Spec& spec : specs) text += (text.empty() ? "" : ", ") + to_string(spec);
  return "(" + text + ")";
}

}  // namespace

std::vector<Tensor> call_executable(const Executable& executable, std::vector<Tensor> arguments,
                                    std::span<const nb::object> sources) {
  if (!executable.donated().empty() && runs_directly(executable, arguments)) {
    donate(executable.donated(), sources);
  }
  const Unlocked others_run;
  return executable(std::move(arguments));
}

void bind_executable(nb::module_& module) {
  const std::string sizes = "sizes: dict[Any, int] | None = None";
  const std::string shapes = ") -> tuple[tuple[int, ...], ...]";
  nb::class_<Executable> type(
      module, "Executable",
      "A compiled function of flat tensors, for every value of its symbols. Any number of threads "
      "may call one at once.");
  bind_workspace(module, type);
  type.def("__call__", call_flat, nb::sig("def __call__(self, /, *args: Any) -> Any"),
           "Takes a tensor for each input, and returns a list with one for each output.")
      .def_prop_ro(
          "inputs", [](const Executable& self) { return to_tuple(self.inputs()); },
          nb::for_getter(nb::sig("def inputs(self) -> tuple[tenfold.Spec, ...]")))
      .def_prop_ro(
          "outputs", [](const Executable& self) { return to_tuple(self.outputs()); },
          nb::for_getter(nb::sig("def outputs(self) -> tuple[tenfold.Spec, ...]")))
      .def_prop_ro(
          "symbols", [](const Executable& self) { return to_tuple(self.symbols()); },
          nb::for_getter(nb::sig("def symbols(self) -> tuple[str, ...]")),
          "The names of the symbols in its inputs, in the order in which they first appear.")
      .def_prop_ro(
          "donated", [](const Executable& self) { return to_tuple(self.donated()); },
          nb::for_getter(nb::sig("def donated(self) -> tuple[int, ...]")),
          "The numbers of the inputs whose memory it may use for outputs.")
      .def_prop_ro("device", &Executable::device, "Where it runs.")
      .def("sizes_for", sizes_for, "input_shapes"_a,
           nb::sig("def sizes_for(self, input_shapes: collections.abc.Sequence[Any]) -> "
                   "dict[str, int]"),
           "The sizes at which its inputs have these shapes.")
      .def(
          "input_shapes",
          [](const Executable& self, nb::handle at) {
            return to_tuple(self.input_shapes(to_sizes(at)));
          },
          "sizes"_a = nb::none(), nb::sig(("def input_shapes(self, " + sizes + shapes).c_str()))
      .def(
          "output_shapes",
          [](const Executable& self, nb::handle at) {
            return to_tuple(self.output_shapes(to_sizes(at)));
          },
          "sizes"_a = nb::none(), nb::sig(("def output_shapes(self, " + sizes + shapes).c_str()))
      .def("__repr__", [](const Executable& self) {
        return "<Executable " + list_of(self.inputs()) + " -> " + list_of(self.outputs()) + ">";
      });
}

}  // namespace tenfold::python
