#pragma once

#include "python/src/module.h"
#include "tenfold/extension.h"

namespace tenfold::python {

// What Python's rules are given. These are copies, so a rule may keep them.

nb::object to_python(const JvpContext& context);
nb::object to_python(const TransposeContext& context);
nb::object to_python(const BatchContext& context);

void bind_rule_contexts(nb::module_& module);

}  // namespace tenfold::python
