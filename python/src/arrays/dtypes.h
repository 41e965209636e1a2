#pragma once

#include <optional>
#include <string>

#include "python/src/module.h"
#include "tenfold/dtype.h"

namespace tenfold::python {

/// What Python sees as `tenfold.DType`. There is one object for each dtype.
struct DTypeObject {
  DType dtype;
};

inline constexpr DType all_dtypes[] = {
#define TENFOLD_X(enumerator, ...) DType::enumerator,
    TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X
};

/// The dtype that a `numpy.dtype` of either byte order stands for, if Tenfold has it.
std::optional<DType> from_numpy_dtype(nb::handle numpy_dtype);

/// For bfloat16 it imports ml_dtypes, or throws DTypeError.
nb::object to_numpy_dtype(DType dtype);

/// Throws the DTypeError for a type of element that Tenfold does not have.
[[noreturn]] void throw_unsupported_dtype(const std::string& description);

}  // namespace tenfold::python
