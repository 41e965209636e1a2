#pragma once

#include "python/src/module.h"

namespace tenfold::python {

// The parts of `bind_transforms`.

void bind_gradients(nb::module_& module);
void bind_products(nb::module_& module);
void bind_vmap(nb::module_& module);
void bind_control_flow(nb::module_& module);
void bind_traced_calls(nb::module_& module);
void bind_custom_rules(nb::module_& module);
void bind_tape(nb::module_& module);

}  // namespace tenfold::python
