#pragma once

#include "python/src/module.h"

namespace tenfold::python {

/// Adds `compute_into` and `copy_into`.
void bind_outputs(nb::module_& module);

}  // namespace tenfold::python
