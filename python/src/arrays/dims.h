#pragma once

#include <optional>

#include "python/src/module.h"
#include "tenfold/dim.h"
#include "tenfold/shape.h"

// A size is an int in Python, unless it is symbolic: then it is a `tenfold.Dim`.

namespace tenfold::python {

/// Nothing unless `object` is a `tenfold.Dim`.
std::optional<Dim> symbolic_size(nb::handle object);

nb::object size_to_python(Dim size);

/// False only if they surely differ. The library checks the rest, or makes it a constraint.
bool may_be_equal(const Shape& a, const Shape& b);

void bind_dims(nb::module_& module);

}  // namespace tenfold::python
