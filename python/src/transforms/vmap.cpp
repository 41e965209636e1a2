#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "python/src/conversions.h"
#include "python/src/transforms/bindings.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/transforms/transformed.h"
#include "python/src/trees/flattener.h"
#include "tenfold/detail/flat_transforms.h"

namespace tenfold::python {
namespace {

/// A tree's leaves, each with its axis.
struct MappedTree {
  explicit MappedTree(const Reading& reading) : parts(reading) {}

  void add(const char* name, nb::handle prefix, nb::handle value, bool is_result) {
    parts.add_by_prefix(name, prefix, value, [&](nb::handle axis, nb::handle part) {
      if (axis.is_none() && !is_result) return parts.add_constant(part);
      if (!axis.is_none() && (!is_integer(axis) || PyBool_Check(axis.ptr()))) {
        throw DTypeError("vmap: " + std::string(name) + " must hold integers and None, not " +
                         class_name(axis));
      }
      parts.add(part);
      axes.resize(parts.leaves.size(),
                  axis.is_none() ? detail::MappedAxis() : from_python<int>(axis));
    });
  }

  Flattener parts;
  std::vector<detail::MappedAxis> axes;
};

MappedTree mapped_arguments(const Invocation& call) {
  const nb::handle in_axes = call.options[0];
  const std::size_t count = call.positional.size();
  const bool is_each = is_list_or_tuple(in_axes);
  if (is_each && nb::len(in_axes) != count) {
    throw ArgumentError("vmap: in_axes is " + std::string(nb::repr(in_axes).c_str()) +
                        ", but the call has " + std::to_string(count) +
                        " positional argument(s); give an item for each, or one integer for all");
  }
  if (!is_each && open_container(in_axes)) {
    throw ArgumentError(
        "vmap: in_axes must be an integer, None, or a tuple with an item for each "
        "positional argument, not " +
        class_name(in_axes) + "; write (axes,) for one");
  }
  MappedTree arguments({.op = "vmap", .advice = "give it None in in_axes, "});
  arguments.parts.begin_arguments(count, call.keywords);
  for (std::size_t i = 0; i < count; ++i) {
    arguments.add("in_axes", is_each ? nb::object(in_axes[i]) : nb::borrow(in_axes),
                  call.positional[i], false);
  }
  for (const auto& [name, value] : call.keywords) arguments.add("", nb::int_(0), value, false);
  return arguments;
}

nb::object vmap(nb::handle function, nb::handle in_axes, nb::handle out_axes, nb::handle size) {
  return transformed("vmap", function, nb::make_tuple(in_axes, out_axes, size));
}

}  // namespace

nb::object call_vmap(const Invocation& call) {
  const MappedTree arguments = mapped_arguments(call);
  std::optional<Dim> size;
  if (!call.options[2].is_none()) size = from_python<Dim>(call.options[2]);
  MappedTree result(result_of("vmap"));
  const auto function = callback([&](std::span<const Tensor> leaves) {
    result.add("out_axes", call.options[1],
               call_with(call.function, arguments.parts.structure, leaves), true);
    return std::move(result.parts.leaves);
  });
  const auto out_axis = [&](std::size_t leaf) { return result.axes[leaf]; };
  const std::vector<Tensor> leaves = without_gil([&] {
    return detail::vmap(function, arguments.parts.leaves, arguments.axes, out_axis, size);
  });
  return result.parts.structure.rebuild(leaves);
}

void bind_vmap(nb::module_& module) {
  module.def(
      "vmap", vmap, "fun"_a, "in_axes"_a.none() = 0, "out_axes"_a.none() = 0, nb::kw_only(),
      "axis_size"_a = nb::none(),
      nb::sig("def vmap(fun: Callable[..., _Result], in_axes: int | Sequence[Any] | None = "
              "0, out_axes: Any = 0, *, axis_size: int | None = None) -> "
              "tenfold.Transformed[_Result]"),
      "`fun` applied to every item along an axis, all at once.\n\n"
      "`in_axes` is one axis for all positional arguments, or a tuple with an axis, None or\n"
      "a tree of those for each. What has None reaches `fun` as it is. Keyword arguments\n"
      "are mapped over axis 0. `out_axes` says in the same way where the items of the\n"
      "result go. `axis_size` is needed only if nothing is mapped.");
}

}  // namespace tenfold::python
