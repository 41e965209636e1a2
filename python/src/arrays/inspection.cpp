#include "python/src/arrays/inspection.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "python/src/arrays/dtypes.h"
#include "python/src/conversions.h"
#include "tenfold/dtype_limits.h"

namespace tenfold::python {
namespace {

constexpr std::string_view versions[] = {"2021.12", "2022.12", "2023.12", "2024.12"};

nb::module_ package() { return nb::module_::import_("tenfold"); }

nb::module_ array_namespace(nb::handle /*self*/, nb::handle version) {
  if (!version.is_none() && std::ranges::count(versions, nb::str(version).c_str()) == 0) {
    throw ArgumentError(
        std::string("__array_namespace__: Tenfold follows the standard up to 2024.12, not ") +
        nb::repr(version).c_str());
  }
  return package();
}

DType dtype_or_that_of(nb::handle source) {
  const bool is_array = nb::hasattr(source, "__dlpack__") && !source.is_type();
  return from_python<DType>(is_array ? source.attr("dtype") : nb::borrow(source));
}

bool is_of_kind(DType dtype, nb::handle wanted) {
  if (!nb::isinstance<nb::str>(wanted)) return dtype == from_python<DType>(wanted);
  return isdtype(dtype, nb::str(wanted).c_str());
}

bool is_of_any_kind(DType dtype, nb::handle wanted) {
  if (!nb::isinstance<nb::tuple>(wanted)) return is_of_kind(dtype, wanted);
  bool found = false;
  for (const nb::handle item : wanted) found = is_of_kind(dtype, item) || found;
  return found;
}

struct NamespaceInfo {};

nb::dict capabilities(const NamespaceInfo& /*self*/) {
  nb::dict table;
  table["boolean indexing"] = true;
  table["data-dependent shapes"] = true;
  table["max dimensions"] = max_rank;
  return table;
}

nb::dict default_dtypes(const NamespaceInfo& /*self*/, std::optional<Device> /*device*/) {
  nb::dict table;
  table["real floating"] = to_python(float64);
  table["complex floating"] = to_python(complex128);
  table["integral"] = table["indexing"] = to_python(int64);
  return table;
}

/// The standard asks for its own dtypes alone.
nb::dict dtypes(const NamespaceInfo& /*self*/, std::optional<Device> /*device*/,
                nb::handle wanted) {
  nb::dict table;
  for (const DType dtype : all_dtypes) {
    if (!is_half(dtype) && (wanted.is_none() || is_of_any_kind(dtype, wanted))) {
      table[nb::str(name(dtype).data(), name(dtype).size())] = to_python(dtype);
    }
  }
  return table;
}

void bind_namespace_info(nb::module_& module) {
  const auto device = "device"_a = nb::none();
  nb::class_<NamespaceInfo>(module, "__array_namespace_info__",
                            "What the array API standard lets a program ask about this library.")
      .def(nb::init<>())
      .def("capabilities", capabilities, nb::sig("def capabilities(self) -> dict[str, typing.Any]"))
      .def("default_device", [](const NamespaceInfo&) { return cpu(); })
      .def("default_dtypes", default_dtypes, nb::kw_only(), device,
           nb::sig("def default_dtypes(self, *, device: tenfold.Device | str | None = None) -> "
                   "dict[str, tenfold.DType]"))
      .def(
          "devices", [](const NamespaceInfo&) { return nb::list(package().attr("devices")()); },
          nb::sig("def devices(self) -> list[tenfold.Device]"))
      .def("dtypes", dtypes, nb::kw_only(), device, "kind"_a = nb::none(),
           nb::sig("def dtypes(self, *, device: tenfold.Device | str | None = None, kind: str | "
                   "tuple[str, ...] | None = None) -> dict[str, tenfold.DType]"));
}

void bind_limits(nb::module_& module) {
  nb::class_<FloatLimits>(module, "FloatLimits", "What `finfo` gives.")
      .def_ro("bits", &FloatLimits::bits)
      .def_ro("eps", &FloatLimits::eps)
      .def_ro("max", &FloatLimits::max)
      .def_ro("min", &FloatLimits::min)
      .def_ro("smallest_normal", &FloatLimits::smallest_normal)
      .def_prop_ro("dtype", [](const FloatLimits& self) { return self.dtype; });
  nb::class_<IntegerLimits>(module, "IntegerLimits", "What `iinfo` gives.")
      .def_ro("bits", &IntegerLimits::bits)
      .def_ro("max", &IntegerLimits::max)
      .def_ro("min", &IntegerLimits::min)
      .def_prop_ro("dtype", [](const IntegerLimits& self) { return self.dtype; });
  module.def(
      "finfo", [](nb::handle type) { return finfo(dtype_or_that_of(type)); }, "type"_a,
      "The limits of a float, or of the parts of a complex dtype. It also takes a tensor.");
  module.def(
      "iinfo", [](nb::handle type) { return iinfo(dtype_or_that_of(type)); }, "type"_a,
      "The limits of an integer dtype. It also takes a tensor.");
}

}  // namespace

void bind_inspection(nb::module_& module, nb::class_<TensorObject>& tensor) {
  module.attr("__array_api_version__") = "2024.12";
  tensor.def(
      "__array_namespace__", array_namespace, nb::kw_only(), "api_version"_a = nb::none(),
      nb::sig("def __array_namespace__(self, *, api_version: str | None = None) -> typing.Any"),
      "The module `tenfold`, for code that is written against the array API standard.");
  bind_namespace_info(module);
  bind_limits(module);
  module.def(
      "can_cast", [](nb::handle from, DType to) { return can_cast(dtype_or_that_of(from), to); },
      "from_"_a, "to"_a,
      "True if promotion takes the first dtype, or that of a tensor, to the second.");
  module.def(
      "isdtype", is_of_any_kind, "dtype"_a, "kind"_a,
      "True if the dtype is `kind`, is of a kind that the array API standard names, such as\n"
      "\"real floating\", or is any in a tuple of those.");
}

}  // namespace tenfold::python
