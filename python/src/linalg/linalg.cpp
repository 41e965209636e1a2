#include "python/src/linalg/bindings.h"
#include "python/src/submodules.h"

namespace tenfold::python {

void bind_linalg(nb::module_& package) {
  nb::module_ module = package.def_submodule(
      "linalg", "Linear algebra on the last two axes. The axes before those are a batch.");
  bind_factorisations(module);
  bind_truncation(module);
  bind_krylov(module);
  bind_linalg_functions(module);
  for (const char* const name : {"matmul", "matrix_transpose", "tensordot"}) {
    module.attr(name) = package.attr(name);
  }
  package.attr("vecdot") = module.attr("vecdot");
}

}  // namespace tenfold::python
