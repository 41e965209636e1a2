#pragma once

#include <span>
#include <vector>

#include "python/src/module.h"
#include "tenfold/executable.h"

namespace tenfold::python {

/// `Executable` and `Workspace`.
void bind_executable(nb::module_& module);
/// `compile` and `Compiled`.
void bind_compile(nb::module_& module);

/// Calls it without the GIL. If the arguments fit, the donated ones among the objects that they
/// came from are emptied first.
std::vector<Tensor> call_executable(const Executable& executable, std::vector<Tensor> arguments,
                                    std::span<const nb::object> sources);

}  // namespace tenfold::python
