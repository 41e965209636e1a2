#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace tenfold::python {

namespace nb = nanobind;
using namespace nb::literals;

// Each adds one part of the API to the module.

void bind_errors(nb::module_& module);
void bind_settings(nb::module_& module);
void bind_caches(nb::module_& module);
void bind_logging(nb::module_& module);
void bind_profiler(nb::module_& module);
void bind_threads(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_dtypes(nb::module_& module);
void bind_tensor(nb::module_& module);
void bind_import(nb::module_& module);
void bind_creation(nb::module_& module);
void bind_elementwise(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_manipulation(nb::module_& module);
void bind_gathers(nb::module_& module);
void bind_sorting(nb::module_& module);
void bind_random(nb::module_& package);
void bind_contraction(nb::module_& module);
void bind_einsum(nb::module_& module);
void bind_outputs(nb::module_& module);
void bind_containers(nb::module_& module);
void bind_tree_functions(nb::module_& module);
void bind_jit(nb::module_& module);
void bind_transforms(nb::module_& module);
void bind_extension(nb::module_& module);

/// NumPy, which is imported when it is first needed.
nb::handle numpy();

/// The name of an object's type, for messages.
std::string class_name(nb::handle object);

/// Takes over the new reference that a function of Python's C API returns, or throws its error.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace tenfold::python
