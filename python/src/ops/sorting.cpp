#include <nanobind/stl/string.h>

#include <optional>
#include <string>
#include <utility>

#include "python/src/conversions.h"
#include "python/src/gil.h"
#include "python/src/submodules.h"
#include "tenfold/sorting.h"

namespace tenfold::python {
namespace {

Tensor search(const Tensor& table, const HeldOperand& values, const std::string& side,
              std::optional<Tensor> sorter) {
  if (side != "left" && side != "right") {
    throw ArgumentError(R"(searchsorted: side is "left" or "right", not ")" + side + '"');
  }
  return unlocked(searchsorted)(table, values.operand(is_inexact(table.dtype())),
                                {side == "left" ? Side::Left : Side::Right, std::move(sorter)});
}

void bind_sets(nb::module_& module) {
  const ResultType all(module, "UniqueAllResult",
                       {"values", "indices", "inverse_indices", "counts"},
                       "What `unique_all` gives.");
  const ResultType counts(module, "UniqueCountsResult", {"values", "counts"},
                          "What `unique_counts` gives.");
  const ResultType inverse(module, "UniqueInverseResult", {"values", "inverse_indices"},
                           "What `unique_inverse` gives.");
  module.def(
      "unique_all",
      [all](const Tensor& x) {
        const Unique found = unlocked(unique_all)(x);
        return all(found.values, found.indices, found.inverse_indices, found.counts);
      },
      "x"_a, nb::sig("def unique_all(x: numpy.typing.ArrayLike) -> tenfold.UniqueAllResult"),
      "The distinct values in order, where each first is in the flattened tensor, which of "
      "them\neach element is, and how often each occurs.");
  module.def(
      "unique_counts",
      [counts](const Tensor& x) {
        const UniqueCounts found = unlocked(unique_counts)(x);
        return counts(found.values, found.counts);
      },
      "x"_a, nb::sig("def unique_counts(x: numpy.typing.ArrayLike) -> tenfold.UniqueCountsResult"),
      "The distinct values in order, and how often each occurs.");
  module.def(
      "unique_inverse",
      [inverse](const Tensor& x) {
        const UniqueInverse found = unlocked(unique_inverse)(x);
        return inverse(found.values, found.inverse_indices);
      },
      "x"_a,
      nb::sig("def unique_inverse(x: numpy.typing.ArrayLike) -> tenfold.UniqueInverseResult"),
      "The distinct values in order, and which of them each element is.");
  module.def("unique_values", unlocked(unique_values), "x"_a,
             "The distinct values in order. Each NaN differs from every other.");
  module.def(
      "nonzero", [](const Tensor& x) { return to_tuple(unlocked(nonzero)(x)); }, "x"_a,
      nb::sig("def nonzero(x: numpy.typing.ArrayLike) -> tuple[tenfold.Tensor, ...]"),
      "For each axis, the positions of the elements that are not zero.");
}

}  // namespace

void bind_sorting(nb::module_& module) {
  const auto last_axis = "axis"_a = -1;
  const auto ordering = [&](const char* name, auto op, const char* doc) {
    const auto call = [op](const Tensor& x, int axis, bool descending, bool /*stable*/) {
      return unlocked_if_large(op)(x, {axis, descending});
    };
    module.def(name, call, "x"_a, last_axis, nb::kw_only(), "descending"_a = false,
               "stable"_a = true, doc);
  };
  ordering("sort", sort,
           "The elements in order, with NaN above every number. It is always stable.");
  ordering("argsort", argsort, "The positions that `sort` takes its elements from.");

  const ResultType top(module, "TopKResult", {"values", "indices"}, "What `top_k` gives.");
  module.def(
      "top_k",
      [top](const Tensor& x, Dim k, int axis, bool largest) {
        const TopK found = unlocked_if_large(top_k)(x, k, {axis, largest});
        return top(found.values, found.indices);
      },
      "x"_a, "k"_a, nb::kw_only(), last_axis, "largest"_a = true,
      nb::sig("def top_k(x: numpy.typing.ArrayLike, k: int, *, axis: int = -1, largest: bool = "
              "True) -> tenfold.TopKResult"),
      "The `k` greatest, or least, elements in order, and their positions.");
  module.def("searchsorted", search, "x1"_a, "x2"_a, nb::kw_only(), "side"_a = "left",
             "sorter"_a = nb::none(),
             "Where each element of x2 would go in the ascending vector x1.");
  bind_sets(module);
}

}  // namespace tenfold::python
