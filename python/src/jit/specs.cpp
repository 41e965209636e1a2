#include "python/src/jit/specs.h"

#include <nanobind/stl/string.h>

#include <functional>
#include <new>
#include <optional>
#include <string>

#include "python/src/arrays/dims.h"
#include "python/src/conversions.h"
#include "python/src/jit/static_key.h"
#include "python/src/trees/containers.h"
#include "tenfold/placeholder.h"

namespace tenfold::python {
namespace {

/// The text of a str or a Dim.
std::string name_of(nb::handle source) {
  if (const std::optional<Dim> size = symbolic_size(source)) return to_string(*size);
  if (!nb::isinstance<nb::str>(source)) {
    throw DTypeError("expected a symbol or its name, not a " + class_name(source));
  }
  return utf8_of(source);
}

Shape to_shape(nb::handle source) {
  if (nb::isinstance<nb::str>(source)) return {symbol(name_of(source))};
  if (!is_list_or_tuple(source)) return from_python<Shape>(source);
  Shape shape;
  for (const nb::handle extent : nb::tuple(source)) {
    shape.push_back(nb::isinstance<nb::str>(extent) ? symbol(name_of(extent))
                                                    : from_python<Dim>(extent));
  }
  return shape;
}

void construct_spec(Spec* self, DType dtype, nb::handle shape, std::optional<Device> device) {
  const Spec spec{dtype, to_shape(shape), device.value_or(cpu())};
  // It refuses a shape that no tensor could have.
  placeholder(spec);
  new (self) Spec(spec);
}

// check_nesting bounds the depth.
// NOLINTNEXTLINE(misc-no-recursion)
nb::object replace_specs(nb::handle tree, int depth) {
  if (nb::isinstance<Spec>(tree)) return to_python(placeholder(nb::cast<const Spec&>(tree)));
  const std::optional<OpenContainer> container = open_container(tree);
  if (!container) return nb::borrow(tree);
  check_nesting("compile", depth);
  nb::list children;
  bool changed = false;
  for (const nb::handle child : container->children) {
    const nb::object replaced = replace_specs(child, depth + 1);
    changed = changed || !replaced.is(child);
    children.append(replaced);
  }
  return changed ? make_container(container->node, nb::tuple(children)) : nb::borrow(tree);
}

}  // namespace

nb::object with_placeholders(nb::handle tree) { return replace_specs(tree, 0); }

Sizes to_sizes(nb::handle source) {
  Sizes sizes;
  if (source.is_none()) return sizes;
  if (!nb::isinstance<nb::dict>(source)) {
    throw DTypeError("expected a dict from symbols to their sizes, not a " + class_name(source));
  }
  for (const nb::handle item : nb::tuple(source.attr("items")())) {
    sizes[name_of(item[0])] = from_python<std::int64_t>(item[1]);
  }
  return sizes;
}

nb::dict to_dict(const Sizes& sizes) {
  nb::dict dict;
  for (const auto& [name, value] : sizes) dict[name.c_str()] = value;
  return dict;
}

void bind_spec(nb::module_& module) {
  nb::class_<Spec>(module, "Spec", nb::is_final(),
                   "The dtype, shape and device of an input or an output. An extent is an integer, "
                   "a Dim, or the name of a symbol.")
      .def("__init__", construct_spec, "dtype"_a, "shape"_a = nb::tuple(), "device"_a = nb::none())
      .def_prop_ro("dtype", [](const Spec& self) { return self.dtype; })
      .def_prop_ro("shape", [](const Spec& self) { return self.shape; })
      .def_prop_ro("device", [](const Spec& self) { return self.device; })
      .def(
          "__eq__",
          [](const Spec& self, nb::handle other) {
            return nb::isinstance<Spec>(other) && self == nb::cast<const Spec&>(other);
          },
          "other"_a.none())
      .def("__hash__", [](const Spec& self) { return std::hash<std::string>()(to_string(self)); })
      .def("__repr__", [](const Spec& self) { return "<Spec " + to_string(self) + ">"; });
}

}  // namespace tenfold::python
