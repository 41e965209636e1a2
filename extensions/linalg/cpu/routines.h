#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "extensions/linalg/cpu/matrix.h"
#include "tenfold/error.h"
#include "tenfold/lapack.h"

namespace tenfold::linalg::cpu {

/// The addresses of the Fortran routines for one element type, under the names of the real ones.
struct Routines {
  void *gesdd, *gesvd, *syevd, *geev, *geqrf, *geqp3, *orgqr, *getrf, *potrf, *trsm, *trsv;
};

/// `prefix` is 's', 'd', 'c' or 'z'.
Routines find_routines(char prefix);

template <class T>
const Routines& routines() {
  constexpr bool is_single = std::is_same_v<Real<T>, float>;
  static const Routines found =
      find_routines(is_real<T> ? (is_single ? 's' : 'd') : (is_single ? 'c' : 'z'));
  return found;
}

namespace fortran {

/// Arrays go as they are, and all else by address, with 32 bits for an integer.
template <class Value>
auto stored(Value value) {
  if constexpr (std::is_integral_v<Value> && !std::is_same_v<Value, char>) {
    return static_cast<int>(value);
  } else {
    return value;
  }
}

template <class Value>
const void* address(const Value& value) {
  if constexpr (std::is_pointer_v<Value>) {
    return value;
  } else {
    return &value;
  }
}

template <class>
using Pointer = const void*;

}  // namespace fortran

/// Calls a Fortran routine. Its matrices are column-major.
template <class... Arguments>
void call_blas(void* routine, Arguments... arguments) {
  // The length of each character argument follows the others. No routine here has more than four.
  using Function =
      void(fortran::Pointer<Arguments>..., std::size_t, std::size_t, std::size_t, std::size_t);
  const lapack::CallScope scope;
  reinterpret_cast<Function*>(routine)(fortran::address(fortran::stored(arguments))..., 1, 1, 1, 1);
}

/// The same for one whose last argument is `info`, which it returns.
template <class... Arguments>
int call_lapack(void* routine, Arguments... arguments) {
  int info = 0;
  call_blas(routine, arguments..., &info);
  if (info < 0) throw InternalError("linalg: LAPACK refused an argument");
  return info;
}

}  // namespace tenfold::linalg::cpu
