#pragma once

#include <string>
#include <vector>

#include "python/src/module.h"
#include "tenfold/jit_options.h"

// The options of `jit` and `compile`, for the parameters that `function` has.

namespace tenfold::python {

/// From a bool, a sequence with an entry for each argument, or a dict by position or name.
DynamicAxes to_dynamic_axes(nb::handle function, nb::handle dynamic);

std::vector<int> to_donated(const std::string& op, nb::handle function, nb::handle donate_argnums);

}  // namespace tenfold::python
