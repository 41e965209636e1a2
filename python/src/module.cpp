#include "python/src/module.h"

#include <limits>
#include <numbers>

#include "python/src/arrays/dims.h"
#include "python/src/files/files.h"
#include "python/src/ranks/bindings.h"
#include "python/src/signals.h"
#include "python/src/submodules.h"

namespace tenfold::python {

nb::handle numpy() {
  // Importing can release the GIL, so a guarded static could deadlock with another thread.
  static PyObject* module = nullptr;
  if (module == nullptr) module = nb::module_::import_("numpy").release().ptr();
  return module;
}

std::string class_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

}  // namespace tenfold::python

NB_MODULE(tenfold, module) {
  using namespace tenfold::python;
  // A program may well end with tensors alive, and the library prints nothing of its own accord.
  nb::set_leak_warnings(false);

  module.doc() = "A tensor library with a compiler inside.";
  module.attr("__version__") = TENFOLD_VERSION;
  module.attr("e") = std::numbers::e;
  module.attr("pi") = std::numbers::pi;
  module.attr("inf") = std::numeric_limits<double>::infinity();
  module.attr("nan") = std::numeric_limits<double>::quiet_NaN();
  module.attr("newaxis") = nb::none();

  let_signals_interrupt_work();
  bind_errors(module);
  bind_devices(module);
  bind_settings(module);
  bind_caches(module);
  bind_logging(module);
  bind_profiler(module);
  bind_threads(module);
  bind_dtypes(module);
  bind_dims(module);
  bind_tensor(module);
  bind_import(module);
  bind_creation(module);
  bind_elementwise(module);
  bind_reductions(module);
  bind_manipulation(module);
  bind_gathers(module);
  bind_sorting(module);
  bind_random(module);
  bind_contraction(module);
  bind_einsum(module);
  bind_outputs(module);
  bind_containers(module);
  bind_tree_functions(module);
  bind_jit(module);
  bind_transforms(module);
  bind_extension(module);
  bind_files(module);
  bind_tensor_files(module);
  bind_convolution(module);
  bind_fft(module);
  bind_sparse(module);
  bind_linalg(module);
  bind_mpi(module);
  bind_einsum_run(module);
}
