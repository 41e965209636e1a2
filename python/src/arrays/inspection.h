#pragma once

#include "python/src/arrays/tensor_object.h"
#include "python/src/module.h"

namespace tenfold::python {

/// Adds what code that is written against the array API standard asks about a library.
void bind_inspection(nb::module_& module, nb::class_<TensorObject>& tensor);

}  // namespace tenfold::python
