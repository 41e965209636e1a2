#pragma once

#include "python/src/module.h"

namespace tenfold::python {

/// Adds the module `tenfold.random`.
void bind_random(nb::module_& package);

}  // namespace tenfold::python
