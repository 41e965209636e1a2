#include "tenfold/tensor_files.h"

#include <nanobind/stl/string.h>

#include "python/src/conversions.h"
#include "python/src/files/files.h"
#include "python/src/transforms/callbacks.h"

namespace tenfold::python {
namespace {

// A name in a file need not be UTF-8. Python keeps other bytes as it does in a path.
constexpr const char* keeping_bytes = "surrogateescape";

std::string to_name(const std::string& op, nb::handle source) {
  if (!nb::isinstance<nb::str>(source)) {
    throw DTypeError(op + ": a tensor's name is a str, not a " + class_name(source));
  }
  const nb::bytes text(checked(PyUnicode_AsEncodedString(source.ptr(), "utf-8", keeping_bytes)));
  return {text.c_str(), text.size()};
}

std::optional<FileFormat> to_format(nb::handle source) {
  if (source.is_none()) return std::nullopt;
  std::string name;
  nb::try_cast(source, name);
  if (name == "npy") return FileFormat::Npy;
  if (name == "npz") return FileFormat::Npz;
  if (name == "safetensors") return FileFormat::Safetensors;
  if (name == "hdf5") return FileFormat::Hdf5;
  throw ArgumentError(std::string("save: the format is ") + nb::repr(source).c_str() +
                      ", but must be 'npy', 'npz', 'safetensors' or 'hdf5'");
}

Tensor to_saved_tensor(nb::handle source, const std::string& role) try {
  return from_python<Tensor>(source);
} catch (const DTypeError&) {
  if (nb::hasattr(source, "dtype") || is_list_or_tuple(source)) throw;
  throw DTypeError("save: " + role + " is a " + class_name(source) +
                   "; give a tensor, or a flat dict of tensors. For a compiled function, use "
                   "save_executable");
}

void save_to(nb::handle target, nb::handle x, nb::handle format, nb::handle compress) {
  const std::string path = to_path("save", target);
  const SaveTensorsOptions options = {to_format(format), from_python<bool>(compress)};
  if (!nb::isinstance(x, nb::module_::import_("collections.abc").attr("Mapping"))) {
    const auto tensor = to_saved_tensor(x, "what is to be saved");
    return without_gil([&] { save(path, tensor, options); });
  }
  NamedTensors tensors;
  for (const nb::handle item : nb::list(x.attr("items")())) {
    const std::string name = to_name("save", item[0]);
    tensors[name] = to_saved_tensor(item[1], nb::repr(item[0]).c_str());
  }
  without_gil([&] { save(path, tensors, options); });
}

LoadTensorsOptions load_options(nb::handle name, Device device, nb::handle max_bytes) {
  LoadTensorsOptions options = {.device = device};
  if (!name.is_none()) options.name = to_name("load", name);
  if (!max_bytes.is_none()) options.max_bytes = clamped_integer(max_bytes, 0, INT64_MAX);
  return options;
}

nb::object to_dict(const NamedTensors& tensors) {
  nb::dict dict;
  for (const auto& [name, x] : tensors) {
    const auto length = static_cast<Py_ssize_t>(name.size());
    dict[checked(PyUnicode_DecodeUTF8(name.data(), length, keeping_bytes))] = to_python(x);
  }
  return dict;
}

nb::object load_from(nb::handle source, nb::handle name, Device device, nb::handle max_bytes) {
  const std::string path = to_path("load", source);
  const LoadTensorsOptions options = load_options(name, device, max_bytes);
  const auto contents = without_gil([&] { return detail::load_either(path, options); });
  const Tensor* const x = std::get_if<Tensor>(&contents);
  return x != nullptr ? to_python(*x) : to_dict(std::get<NamedTensors>(contents));
}

nb::object load_all_from(nb::handle source, Device device, nb::handle max_bytes) {
  const std::string path = to_path("load", source);
  const LoadTensorsOptions options = load_options(nb::none(), device, max_bytes);
  return to_dict(without_gil([&] { return load_all(path, options); }));
}

}  // namespace

void bind_tensor_files(nb::module_& module) {
  module.def("save", save_to, "path"_a.none(), "x"_a.none(), nb::kw_only(), "format"_a = nb::none(),
             "compress"_a = false,
             nb::sig("def save(path: str | os.PathLike[str], x: numpy.typing.ArrayLike | "
                     "collections.abc.Mapping[str, numpy.typing.ArrayLike], *, format: "
                     "typing.Literal['npy', 'npz', 'safetensors', 'hdf5'] | None = None, "
                     "compress: bool = False) -> None"),
             "Writes a tensor to a .npy file, or a dict of them to a .npz, .safetensors or .h5\n"
             "file, whole or not at all. By default the format follows the path's ending.");
  module.def(
      "load", load_from, "path"_a.none(), "name"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none(), "max_bytes"_a = nb::none(),
      nb::sig("def load(path: str | os.PathLike[str], name: str | None = None, *, device: "
              "tenfold.Device | str | None = None, max_bytes: int | None = None) -> Any"),
      "The tensor of a .npy file. Of a .npz, safetensors or HDF5 file, the tensor with this\n"
      "name, or else a dict of all. If they would take more than `max_bytes`, none is read.");
  module.def("load_all", load_all_from, "path"_a.none(), nb::kw_only(), "device"_a = nb::none(),
             "max_bytes"_a = nb::none(),
             nb::sig("def load_all(path: str | os.PathLike[str], *, device: tenfold.Device | str | "
                     "None = None, max_bytes: int | None = None) -> dict[str, tenfold.Tensor]"),
             "`load`, for a file that must hold tensors by name.");
}

}  // namespace tenfold::python
