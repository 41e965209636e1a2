#pragma once

#include "python/src/module.h"
#include "tenfold/executable.h"

namespace tenfold::python {

void bind_spec(nb::module_& module);

/// The tree with a `placeholder` for each Spec. Containers that hold none are the same objects.
nb::object with_placeholders(nb::handle tree);

/// From None, or a dict whose keys are symbols or their names.
Sizes to_sizes(nb::handle source);
nb::dict to_dict(const Sizes& sizes);

}  // namespace tenfold::python
