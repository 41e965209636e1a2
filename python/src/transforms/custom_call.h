#pragma once

#include <string>

#include "python/src/jit/static_arguments.h"
#include "python/src/module.h"

namespace tenfold::python {

/// Calls `function`, whose derivative `rules` gives: (jvp,) or (fwd, bwd). All its arguments are
/// in `positional`.
nb::object call_with_rules(const std::string& name, nb::handle function, const nb::tuple& rules,
                           const nb::tuple& positional, const StaticArguments& nondifferentiable);

}  // namespace tenfold::python
