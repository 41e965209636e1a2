#pragma once

#include "python/src/module.h"
#include "tenfold/manipulation.h"

namespace tenfold::python {

/// No axis is this long, so limiting an index to it changes nothing, and it is a valid Dim.
inline constexpr std::int64_t far = std::int64_t{1} << 62;

/// Converts a Python `slice`.
Slice to_slice(nb::handle source);

/// Converts an array of positions or a mask. Any of NumPy's integer dtypes will do, and so will an
/// empty list.
Tensor to_positions(nb::handle source);

}  // namespace tenfold::python
