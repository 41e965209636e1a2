#pragma once

#include <optional>

#include "python/src/module.h"
#include "tenfold/tensor.h"

namespace tenfold::python {

/// `asarray(source, dtype=dtype)`: a tensor, or a copy of a number, nested lists or any array.
Tensor import_array(nb::handle source, std::optional<DType> dtype = {});

/// The same for a list or tuple, which may hold numbers, arrays and traced tensors.
Tensor import_nested_lists(nb::handle source, std::optional<DType> dtype);

}  // namespace tenfold::python
