#include "python/src/ops/einsum_plan.h"

#include <nanobind/stl/string.h>

#include <string>
#include <vector>

#include "python/src/conversions.h"
#include "python/src/files/files.h"
#include "python/src/gil.h"
#include "tenfold/einsum.h"

namespace tenfold::python {
namespace {

nb::list to_list(const EinsumPath& steps) {
  nb::list path;
  for (const std::vector<int>& step : steps) path.append(to_tuple(step));
  return path;
}

}  // namespace

void bind_einsum_plan(nb::module_& module) {
  nb::class_<EinsumPlan> type(module, "EinsumPlan", "An order of contraction and what it costs.");
  nb::class_<EinsumPlan::Step>(type, "Step", "One contraction of a plan.")
      .def_ro("equation", &EinsumPlan::Step::equation)
      .def_ro("flops", &EinsumPlan::Step::flops)
      .def_ro("size", &EinsumPlan::Step::size, "The number of elements in the step's result.");
  type.def_prop_ro(
          "path", [](const EinsumPlan& self) { return to_list(self.path); },
          nb::for_getter(nb::sig("def path(self) -> list[tuple[int, ...]]")),
          "Each step removes the operands at these positions, and appends their product.")
      .def_prop_ro(
          "ssa_path", [](const EinsumPlan& self) { return to_list(ssa_path(self)); },
          nb::for_getter(nb::sig("def ssa_path(self) -> list[tuple[int, ...]]")),
          "The path, with the operands numbered from 0 and the steps' results after them.")
      .def_prop_ro("graphviz", graphviz, "The tree of the steps, for Graphviz to draw.")
      .def_prop_ro(
          "steps", [](const EinsumPlan& self) { return to_tuple(self.steps); },
          nb::for_getter(nb::sig("def steps(self) -> tuple[tenfold.EinsumPlan.Step, ...]")))
      .def_prop_ro(
          "sliced", [](const EinsumPlan& self) { return to_tuple(self.sliced); },
          nb::for_getter(nb::sig("def sliced(self) -> tuple[str, ...]")),
          "The labels that take one value at a time to save memory.")
      .def_ro("slices", &EinsumPlan::slices, "The product of their extents.")
      .def_ro("memory", &EinsumPlan::memory, "The elements that `memory_limit` bounds.")
      .def_ro("flops", &EinsumPlan::flops)
      .def_ro("peak_size", &EinsumPlan::peak_size, "The elements in the largest step's result.")
      .def("__repr__", [](const EinsumPlan& self) { return to_string(self); });

  nb::class_<EinsumProgress>(module, "EinsumProgress",
                             "How far a search has come, and its best order.")
      .def_ro("trials", &EinsumProgress::trials)
      .def_ro("seconds", &EinsumProgress::seconds)
      .def_ro("flops", &EinsumProgress::flops)
      .def_ro("peak_size", &EinsumProgress::peak_size)
      .def("__repr__", [](const EinsumProgress& self) {
        return nb::str("{} trials in {:.1f} s: {:.6g} flops, largest result {:.6g} elements")
            .format(self.trials, self.seconds, self.flops, self.peak_size);
      });

  module.def(
      "save_einsum_plan",
      [](nb::handle path, const EinsumPlan& plan) {
        const std::string name = to_path("save_einsum_plan", path);
        const Unlocked others_run;
        save_einsum_plan(name, plan);
      },
      "path"_a, "plan"_a, "Writes a plan as JSON.");
  module.def(
      "load_einsum_plan",
      [](nb::handle path) {
        const std::string name = to_path("load_einsum_plan", path);
        const Unlocked others_run;
        return load_einsum_plan(name);
      },
      "path"_a, "Reads what `save_einsum_plan` wrote.");
}

}  // namespace tenfold::python
