#pragma once

#include <type_traits>

#include "runtime/src/core/fail.h"
#include "tenfold/dtype.h"

namespace tenfold {

/// Calls `visitor(std::type_identity<T>())` with the C++ type of `dtype`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
#define TENFOLD_X(enumerator, constant, name, type, kind) \
  case DType::enumerator: return std::forward<Visitor>(visitor)(std::type_identity<type>());
    TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X
  }
  fail<DTypeError>("an element of {} is no number; only its extension ops can read it", dtype);
}

/// The same for a dtype that kernels compute in.
template <class Visitor>
decltype(auto) visit_working_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
#define TENFOLD_X(enumerator, constant, name, type, kind) \
  case DType::enumerator: return std::forward<Visitor>(visitor)(std::type_identity<type>());
    TENFOLD_WORKING_DTYPES(TENFOLD_X)
#undef TENFOLD_X
    default: fail<InternalError>("internal error, please report it: a kernel was given {}", dtype);
  }
}

}  // namespace tenfold
