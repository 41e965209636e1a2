#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

#include "python/src/module.h"
#include "tenfold/dtype.h"

namespace tenfold::python {

inline nb::dlpack::dtype to_dlpack_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  const auto with_code = [dtype](Code code) {
    return nb::dlpack::dtype{static_cast<std::uint8_t>(code),
                             static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
  };
  switch (kind(dtype)) {
    case DTypeKind::Bool: return with_code(Code::Bool);
    case DTypeKind::Integer: return with_code(Code::Int);
    case DTypeKind::Float: return with_code(Code::Float);
    case DTypeKind::Complex: break;
  }
  return with_code(Code::Complex);
}

}  // namespace tenfold::python
