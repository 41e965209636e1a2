#pragma once

#include <string>

#include "python/src/module.h"
#include "tenfold/extension_attributes.h"

namespace tenfold::python {

/// The keyword arguments of a call of `op`. A value of any other type than an Attribute can hold is
/// a DTypeError.
ExtensionAttributes attributes_from(const std::string& op, const nb::dict& keywords);

/// Lists become tuples.
nb::dict to_keywords(const ExtensionAttributes& attributes);

}  // namespace tenfold::python
