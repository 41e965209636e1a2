#pragma once

#include "python/src/module.h"
#include "tenfold/tensor.h"

namespace tenfold::python {

/// The value alone, on `device`. A traced tensor stays as it is, for its reader to refuse.
Tensor value_on(const Tensor& x, Device device);

/// A read-only array over the same memory, or over a copy of a GPU's.
nb::object to_numpy(const Tensor& x);

}  // namespace tenfold::python
