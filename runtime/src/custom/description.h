#pragma once

#include <optional>

#include "runtime/src/primitives/attributes.h"
#include "tenfold/extension.h"

// How a backend is told of a primitive. These names and attributes are public, and must keep their
// meaning whatever becomes of the op table; docs/backends.md lists them.

namespace tenfold::custom {

/// A name to put in a context. It cannot be applied.
const Extension& identity_of(Op op);
const Extension& copy_identity();

/// Nothing, if the attributes have no public form. `dtype` is the result's.
std::optional<ExtensionAttributes> describe(Op op, const Attributes& attributes, DType dtype);

}  // namespace tenfold::custom
