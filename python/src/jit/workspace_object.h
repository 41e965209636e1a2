#pragma once

#include "python/src/module.h"
#include "tenfold/executable.h"

namespace tenfold::python {

/// `Workspace`, and `Executable.run`.
void bind_workspace(nb::module_& module, nb::class_<Executable>& executable);

}  // namespace tenfold::python
