#include <cstddef>
#include <vector>

#include "python/src/conversions.h"
#include "python/src/trees/pattern.h"
#include "tenfold/elementwise.h"

namespace tenfold::python {
namespace {

nb::object leaves_of(nb::handle tree) {
  return nb::list(to_tuple(Flattener({.op = "tree_leaves", .keeps_objects = true}, tree).sources));
}

nb::object map_leaves(nb::handle function, nb::handle tree, const nb::args& rest) {
  const Flattener first({.op = "tree_map", .keeps_objects = true}, tree);
  std::vector<std::vector<nb::object>> columns{first.sources};
  for (const nb::handle other : rest) {
    columns.push_back(leaves_like(
        first.structure, other,
        {"tree_map", "a later tree", "the first", "give trees with the same containers"}));
  }
  return first.structure.rebuild([&](std::size_t leaf) {
    nb::list arguments;
    for (const std::vector<nb::object>& column : columns) arguments.append(column[leaf]);
    return function(*arguments);
  });
}

nb::object without_derivatives(nb::handle tree) {
  // An object that is not understood is refused, as it might hold a tensor.
  Flattener parts({.op = "stop_gradient", .root = "x"}, tree);
  for (Tensor& x : parts.leaves) x = stop_gradient(x);
  return parts.structure.rebuild(parts.leaves);
}

}  // namespace

void bind_tree_functions(nb::module_& module) {
  module.def("tree_leaves", leaves_of, "tree"_a.none(),
             nb::sig("def tree_leaves(tree: object) -> list[Any]"),
             "The arrays and numbers in nested containers, in order: the objects themselves.");
  module.def("tree_map", map_leaves, "f"_a, "tree"_a.none(), "rest"_a,
             nb::sig("def tree_map(f: Callable[..., Any], tree: _Tree, *rest: Any) -> _Tree"),
             "`tree` with each array or number `x` replaced by `f(x, ...)`, which is also given\n"
             "what each of `rest` has in the same place.");
  const auto bind = [&](const char* name, const char* signature, const char* doc) {
    module.def(name, without_derivatives, "x"_a.none(), nb::sig(signature), doc);
  };
  bind("stop_gradient", "def stop_gradient(x: Any) -> Any",
       "The same tensor, or tree of them, as a constant to every transform and to the tape.");
  bind("detach", "def detach(x: Any) -> Any", "Another name for `stop_gradient`.");
}

}  // namespace tenfold::python
