#pragma once

#include "python/src/module.h"

namespace tenfold::python {

/// `EinsumPlan`, its files, and `EinsumProgress`.
void bind_einsum_plan(nb::module_& module);

}  // namespace tenfold::python
