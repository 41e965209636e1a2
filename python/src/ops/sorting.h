#pragma once

#include "python/src/module.h"

namespace tenfold::python {

void bind_sorting(nb::module_& module);

}  // namespace tenfold::python
